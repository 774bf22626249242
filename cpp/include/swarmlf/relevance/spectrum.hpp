// The broad tastes in a pattern: the leading eigenpairs of the normalised co-occurrence
//
//   M = R (G − diag G) R,   Rᵢᵢ = 1 / √(Gᵢᵢ + count_shrinkage),
//
// by subspace iteration (Halko, Martinsson and Tropp, 2011).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "swarmlf/base/random.hpp"
#include "swarmlf/linalg/cholesky.hpp"
#include "swarmlf/linalg/eigenpairs.hpp"
#include "swarmlf/relevance/constants.hpp"
#include "swarmlf/relevance/cooccurrence.hpp"

namespace swarmlf::detail {

struct Spectrum {
  Matrix vectors;       ///< a row for each item, and an eigenvector in each column
  Array<float> values;  ///< largest first; a negative one is held as 0
  Array<float> scales;  ///< R
};

class SubspaceIteration {
 public:
  SubspaceIteration(const Cooccurrence& gram, std::size_t width, const Workers& workers)
      : gram_(gram),
        workers_(workers),
        items_{0, gram.items()},
        scales_(gram.items()),
        basis_(Matrix::unset(gram.items(), width)),
        image_(Matrix::unset(gram.items(), width)),
        user_sums_(Matrix::unset(gram.users(), width)) {
    for (std::size_t item = 0; item < gram.items(); ++item) {
      scales_[item] = 1 / std::sqrt(gram.diagonal()[item] + constants::count_shrinkage);
    }
  }

  Spectrum run() && {
    start_at_random();
    for (int round = 1; round <= constants::subspace_rounds; ++round) {
      orthonormalise();
      apply(round < constants::subspace_rounds ? constants::kept_diagonal : 0);
    }
    return ritz_pairs();
  }

 private:
  [[nodiscard]] float scaled_diagonal(std::size_t item) const {
    return gram_.diagonal()[item] * scales_[item] * scales_[item];
  }

  void start_at_random() {
    for_rows(items_, workers_, [&](std::size_t item) {
      Random random(0, Stream::sketch, item);
      const double size = std::sqrt(scaled_diagonal(item));
      std::generate_n(image_.row(item), image_.width,
                      [&] { return static_cast<float>(random.uniform(-size, size)); });
    });
  }

  /// basis = image · U⁻¹, where imageᵀ · image = UᵀU.
  void orthonormalise() {
    const Cholesky factor(cross_product(image_, nullptr, image_, items_, workers_));
    const SmallMatrix inverse = factor.whiten(SmallMatrix::identity(image_.width)).transposed();
    multiply(image_, inverse.to_floats(), basis_, items_, workers_);
  }

  /// image = (M + kept · R diag(G) R) · basis
  void apply(float kept) {
    gram_.multiply(scales_.data(), basis_, user_sums_, image_, workers_);
    const kernels::Table& kernel = kernels::active();
    for_rows(items_, workers_, [&](std::size_t item) {
      float* row = image_.row(item);
      kernel.scale_rows(row, &scales_[item], 1, image_.width, row);
      kernel.add_scaled(row, (kept - 1) * scaled_diagonal(item), basis_.row(item), image_.width,
                        row);
    });
  }

  Spectrum ritz_pairs() {
    SmallMatrix projected = cross_product(basis_, nullptr, image_, items_, workers_);
    // M + I is positive definite, as `eigenpairs` needs.
    for (std::size_t lane = 0; lane < basis_.width; ++lane) projected(lane, lane) += 1;
    const Eigenpairs pairs = eigenpairs(std::move(projected));
    multiply(basis_, pairs.vectors.transposed().to_floats(), image_, items_, workers_);
    Array<float> values(basis_.width);
    for (std::size_t lane = 0; lane < basis_.width; ++lane) {
      values[lane] = static_cast<float>(std::max(pairs.values[lane] - 1, 0.0));
    }
    return {.vectors = image_, .values = values, .scales = scales_};
  }

  const Cooccurrence& gram_;
  const Workers& workers_;
  RowRange items_;
  Array<float> scales_;
  Matrix basis_;
  Matrix image_;
  Matrix user_sums_;
};

}  // namespace swarmlf::detail
