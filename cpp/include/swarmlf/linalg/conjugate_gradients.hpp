// Preconditioned conjugate gradients. It sees only an operator and a diagonal preconditioner.
#pragma once

#include <algorithm>
#include <cstddef>

#include "swarmlf/base/array.hpp"
#include "swarmlf/base/workers.hpp"
#include "swarmlf/kernels/dispatch.hpp"

namespace swarmlf::detail {

/// Tolerances apply to √(rᵀM⁻¹r), the residual's norm under the preconditioner.
struct CgOptions {
  int max_iterations = 20;
  double relative_tolerance = 0;
  double absolute_tolerance = 0;
};

struct CgSummary {
  int iterations = 0;
  bool converged = false;
};

class ConjugateGradients {
 public:
  /// `size` is a multiple of `lanes`.
  explicit ConjugateGradients(std::size_t size) : direction_(size), image_(size) {}

  /// Solves Ax = b from x = 0, taking at least one iteration unless b is zero. `residual` holds b
  /// and is used up. `apply(v, out)` sets out = Av and returns vᵀAv. A zero in `inverse_diagonal`
  /// holds that unknown at zero.
  template <class Operator>
  CgSummary solve(const Operator& apply, const float* inverse_diagonal, float* residual,
                  float* solution, const CgOptions& options, const Workers& workers) {
    constexpr std::size_t grain = 16384;
    const kernels::Table& kernel = kernels::active();
    const kernels::CgVectors vectors{solution, residual, direction_.data(), image_.data(),
                                     inverse_diagonal};
    const std::size_t size = direction_.size();

    double square = workers.sum(size, grain, [&](std::size_t begin, std::size_t end) {
      return kernel.cg_start(vectors, begin, end);
    });
    const double goal = std::max(square * options.relative_tolerance * options.relative_tolerance,
                                 options.absolute_tolerance * options.absolute_tolerance);
    CgSummary summary;
    while (true) {
      const double curvature = apply(vectors.direction, vectors.image);
      if (!(curvature > 0)) return summary;
      const auto length = static_cast<float>(square / curvature);
      const double next = workers.sum(size, grain, [&](std::size_t begin, std::size_t end) {
        return kernel.cg_advance(vectors, length, begin, end);
      });
      summary.converged = next <= goal;
      if (++summary.iterations >= options.max_iterations || summary.converged) return summary;
      const auto beta = static_cast<float>(next / std::exchange(square, next));
      workers.for_ranges(size, grain, [&](std::size_t begin, std::size_t end) {
        kernel.cg_turn(vectors, beta, begin, end);
      });
    }
  }

 private:
  Array<float> direction_;
  Array<float> image_;
};

}  // namespace swarmlf::detail
