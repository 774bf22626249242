// A randomised SVD of the 0/1 pattern A, scaled by 1/√n on both sides. It gives each id an
// embedding.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "swarmlf/base/random.hpp"
#include "swarmlf/data/tiles.hpp"
#include "swarmlf/linalg/cholesky.hpp"
#include "swarmlf/linalg/dense.hpp"
#include "swarmlf/linalg/eigenpairs.hpp"
#include "swarmlf/model/pattern_prior.hpp"

namespace swarmlf::detail {

/// The pattern of some entries, as a matrix that can be multiplied.
struct PatternMatrix {
  const TiledMatrix& matrix;
  Part part;
  const Workers& workers;

  /// Sets each row of `side` in `to` to the sum of its partners' rows in `from`.
  void gather(Side side, const Matrix& from, Matrix& to) const {
    clear_rows(to, matrix.rows[side], workers);
    matrix.tiles.visit(part, workers, [&](kernels::Entries tile) {
      kernels::active().spread(tile, side == Side::users, from.row(0), to.row(0), from.width);
    });
  }
};

/// Subspace iteration on D⁻¹AD⁻¹Aᵀ, whose eigenvectors are the singular vectors over √n.
class PatternSvd {
 public:
  PatternSvd(const PatternMatrix& pattern, std::size_t width, std::uint64_t seed)
      : pattern_(pattern),
        counts_(pattern.matrix.counts(pattern.part)),
        short_(pattern.matrix.rows.users.size() < pattern.matrix.rows.items.size() ? Side::users
                                                                                   : Side::items),
        vectors_(Matrix::unset(counts_.size(), width)),
        scratch_(Matrix::unset(counts_.size(), width)) {
    label_components();
    for_rows(pattern.matrix.rows[short_], pattern.workers, [&](std::size_t row) {
      Random random(seed, Stream::sketch, row);
      const double size = 1 / std::sqrt(counts_[row]);
      std::generate_n(scratch_.row(row), width,
                      [&] { return static_cast<float>(random.uniform(-size, size)); });
    });
  }

  [[nodiscard]] Matrix embeddings() {
    constexpr int power_iterations = 3;
    const Side tall = other(short_);
    orthonormalise();
    for (int round = 0; round < power_iterations; ++round) {
      average(tall, vectors_);
      average(short_, scratch_);
      orthonormalise();
    }
    average(tall, vectors_);

    // Rayleigh-Ritz sorts the subspace by singular value; the weakest vectors make room for the
    // plain features.
    const Eigenpairs ritz = eigenpairs(gram(vectors_, tall));
    for (const Side side : both_sides) {
      SmallMatrix rotation(vectors_.width, vectors_.width);
      for (std::size_t column = plain_features; column < vectors_.width; ++column) {
        const double square = ritz.values[column - plain_features];
        if (square < 1e-8) break;
        for (std::size_t row = 0; row < vectors_.width; ++row) {
          rotation(row, column) =
              ritz.vectors(column - plain_features, row) / (side == tall ? std::sqrt(square) : 1);
        }
      }
      multiply(vectors_, rotation.to_floats(), scratch_, pattern_.matrix.rows[side],
               pattern_.workers);
    }
    return scratch_;
  }

 private:
  void label_components() {
    component_.resize(counts_.size());
    std::iota(component_.begin(), component_.end(), 0);
    const auto root = [parents = component_.data()](std::uint32_t row) {
      while (parents[row] != row) row = parents[row] = parents[parents[row]];
      return row;
    };
    const std::span<const Entry> entries = pattern_.matrix.tiles.of(pattern_.part);
    for (std::size_t begin = 0; begin < entries.size(); begin += entry_grain) {
      for (const Entry& entry :
           entries.subspan(begin, std::min(entry_grain, entries.size() - begin))) {
        if (component_[entry.user] == component_[entry.item]) continue;
        const std::uint32_t user = root(entry.user);
        const std::uint32_t item = root(entry.item);
        component_[entry.user] = component_[entry.item] = component_[user] = component_[item] =
            std::min(user, item);
      }
      pattern_.workers.poll();
    }
    const RowRange rows = pattern_.matrix.rows[short_];
    members_.resize(rows.size());
    std::iota(members_.begin(), members_.end(), static_cast<std::uint32_t>(rows.begin));
    for (const std::uint32_t row : members_) component_[row] = root(row);
    std::stable_sort(members_.begin(), members_.end(),
                     [&](std::uint32_t left, std::uint32_t right) {
                       return component_[left] < component_[right];
                     });
  }

  /// Each connected component has a singular value of 1 that says nothing; its vector is
  /// constant on the component.
  void remove_component_means() {
    const std::size_t width = scratch_.width;
    std::vector<double> sums(width);
    std::vector<float> means(width);
    for (auto first = members_.begin(); first != members_.end();) {
      const auto last = std::find_if(first, members_.end(), [&](std::uint32_t row) {
        return component_[row] != component_[*first];
      });
      std::fill(sums.begin(), sums.end(), 0.0);
      double total = 0;
      for (const std::uint32_t row : std::span(first, last)) {
        const double count = counts_[row];
        total += count;
        for (std::size_t k = 0; k < width; ++k) sums[k] += count * scratch_.row(row)[k];
      }
      for (std::size_t k = 0; k < width; ++k) means[k] = static_cast<float>(sums[k] / total);
      for (const std::uint32_t row : std::span(first, last)) {
        kernels::active().add_scaled(scratch_.row(row), -1, means.data(), width, scratch_.row(row));
      }
      first = last;
    }
  }

  void average(Side side, Matrix& to) const {
    pattern_.gather(side, vectors_, to);
    for_rows(pattern_.matrix.rows[side], pattern_.workers, [&](std::size_t row) {
      const float inverse = 1 / counts_[row];
      kernels::active().scale_rows(to.row(row), &inverse, 1, to.width, to.row(row));
    });
  }

  [[nodiscard]] SmallMatrix gram(const Matrix& matrix, Side side) const {
    return cross_product(matrix, counts_.data(), matrix, pattern_.matrix.rows[side],
                         pattern_.workers);
  }

  /// From `scratch_` into `vectors_`, on the short side.
  void orthonormalise() {
    remove_component_means();
    SmallMatrix products = gram(scratch_, short_);
    // What is left of a full matrix is rounding error, which must not be scaled up to length 1.
    for (std::size_t k = 0; k < products.rows(); ++k) {
      if (products(k, k) < 1e-11) products(k, k) = 0;
    }
    const SmallMatrix whitening = Cholesky(products).whiten(SmallMatrix::identity(vectors_.width));
    multiply(scratch_, whitening.transposed().to_floats(), vectors_, pattern_.matrix.rows[short_],
             pattern_.workers);
  }

  const PatternMatrix& pattern_;
  std::span<const float> counts_;
  Side short_;
  Matrix vectors_;
  Matrix scratch_;
  std::vector<std::uint32_t> component_;
  std::vector<std::uint32_t> members_;  ///< rows of the short side, grouped by component
};

}  // namespace swarmlf::detail
