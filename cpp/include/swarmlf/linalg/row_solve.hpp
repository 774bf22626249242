// The best row x against its partners' fixed rows z. It minimises
//
//   Σ over entries of w (r − x·z)²  +  Σ over lanes of penalty · (x − centre)²
//
// and is also the mean of the normal posterior whose precisions are the weights and penalties.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "swarmlf/base/array.hpp"
#include "swarmlf/kernels/dispatch.hpp"

namespace swarmlf::detail {

using kernels::held_lane;
using kernels::RowEntries;
using kernels::RowTask;

/// out = r − row·z for each entry. The weights are not read.
inline void residuals(const RowEntries& entries, const float* row, float* out) {
  kernels::active().residuals(entries, row, out);
}

/// Solves any number of rows under one penalty, with no allocation. Each thread needs its own.
class RowSolver {
 public:
  /// A penalty for each lane of the width. `held_lane` keeps a lane at its centre. Where penalties
  /// are zero, a direction that the entries do not determine stays there too.
  explicit RowSolver(std::span<const float> penalty)
      : width_(penalty.size()),
        penalty_(Array<float>::copy_of(penalty)),
        deviation_(width_),
        room_((kernels::design_rows + width_ + 3) * width_ + kernels::design_rows, 0.0F),
        penalised_(*std::min_element(penalty.begin(), penalty.end()) >= least_dual_penalty) {
    std::transform(penalty.begin(), penalty.end(), deviation_.begin(),
                   [](float precision) { return 1 / std::sqrt(precision); });
  }

  /// How many standard normal numbers a draw takes, for a row of `count` entries. It is less than
  /// twice the width.
  [[nodiscard]] std::size_t normals_for(std::size_t count) const {
    return is_thin(count) ? width_ + count : width_;
  }

  void solve(const RowEntries& entries, const RowTask& task) {
    const kernels::Table& kernel = kernels::active();
    if (is_thin(entries.partners.size())) {
      kernel.solve_thin_row(entries, task, work());
    } else {
      kernel.solve_row(entries, task, work());
    }
  }

  /// The best row with no negative lane, by coordinate descent from the unconstrained one.
  void solve_nonnegative(const RowEntries& entries, const float* centre, float* row) {
    constexpr int rounds = 50;
    solve(entries, {.centre = centre, .mean = row});
    const kernels::RowWork system = work();
    kernels::active().normal_equations(entries, centre, system);
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t lane = 0; lane < width_; ++lane) {
        const double diagonal = system.matrix[lane * width_ + lane];
        if (diagonal == 0) continue;
        double slack = system.right[lane];
        for (std::size_t k = 0; k < width_; ++k) {
          const double element = system.matrix[std::min(lane, k) * width_ + std::max(lane, k)];
          slack -= element * (row[k] - centre[k]);
        }
        row[lane] = static_cast<float>(std::max(0.0, row[lane] + slack / diagonal));
      }
    }
  }

 private:
  /// The dual system divides by the penalty.
  static constexpr float least_dual_penalty = 1e-6F;

  /// Whether a system with a row for each entry is quicker than one with a row for each lane.
  [[nodiscard]] bool is_thin(std::size_t count) const {
    return penalised_ && count <= std::min(width_ / 2, kernels::design_rows);
  }

  [[nodiscard]] kernels::RowWork work() {
    float* const vectors = room_.data();
    float* const matrix = vectors + 3 * width_;
    float* const design = matrix + width_ * width_;
    return {.penalty = penalty_.data(),
            .deviation = deviation_.data(),
            .design = design,
            .targets = design + kernels::design_rows * width_,
            .matrix = matrix,
            .inverse_pivots = vectors,
            .right = vectors + width_,
            .halfway = vectors + 2 * width_};
  }

  std::size_t width_;
  Array<float> penalty_;
  Array<float> deviation_;
  Array<float> room_;
  bool penalised_;
};

}  // namespace swarmlf::detail
