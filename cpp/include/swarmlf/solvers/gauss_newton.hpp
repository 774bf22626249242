// The objective's value, gradient and Gauss-Newton product at the current factors (PSLF eq. 8-10).
// No Hessian is formed: each is one pass over the entries and one over the rows.
#pragma once

#include <cstddef>

#include "swarmlf/training/training.hpp"

namespace swarmlf::detail {

class GaussNewton {
 public:
  GaussNewton(Training& training, bool precondition)
      : descent(Matrix::unset(training.factors.rows(), training.factors.width)),
        preconditioner(Matrix::unset(training.factors.rows(), training.factors.width)),
        training_(training),
        precondition_(precondition) {}

  /// Starts `descent` and `preconditioner` with the entries' share, and returns the loss.
  double linearise_loss() {
    const kernels::Objective objective = training_.kernel_objective();
    clear_rows(descent, {0, descent.rows()}, training_.workers);
    if (precondition_) clear_rows(preconditioner, {0, descent.rows()}, training_.workers);
    return over_entries([&](kernels::Entries tile) {
      return kernels::active().gradient(tile, objective, descent.row(0),
                                        precondition_ ? preconditioner.row(0) : nullptr);
    });
  }

  /// Completes them with the penalty's share, and returns the penalty.
  double linearise_penalty(kernels::Damping damping) {
    damping_ = damping;
    return over_rows([&](kernels::Rows rows, const kernels::Objective& objective) {
      return kernels::active().penalty_gradient(rows, objective, damping, precondition_,
                                                descent.row(0), preconditioner.row(0));
    });
  }

  double penalty() { return over_rows(kernels::active().penalty); }

  /// image = (JᵀJ + penalty + damping) · direction. Returns directionᵀ · image.
  double apply(const float* direction, float* image) {
    const double diagonal = over_rows([&](kernels::Rows rows, const kernels::Objective& objective) {
      return kernels::active().penalty_product(rows, objective, damping_, direction, image);
    });
    const kernels::Objective objective = training_.kernel_objective();
    return diagonal + over_entries([&](kernels::Entries tile) {
             return kernels::active().product(tile, objective, direction, image);
           });
  }

  Matrix descent;         ///< minus half the gradient
  Matrix preconditioner;  ///< the inverse of the matrix's diagonal, or ones; zero on constant lanes

 private:
  template <class Task>
  double over_entries(const Task& task) {
    return training_.problem.tiles.sum(training_.part, training_.workers, task);
  }

  template <class Task>
  double over_rows(const Task& task) {
    const kernels::Objective objective = training_.kernel_objective();
    return training_.objective.sum_rows(objective,
                                        [&](kernels::Rows rows) { return task(rows, objective); });
  }

  Training& training_;
  bool precondition_;
  kernels::Damping damping_;
};

}  // namespace swarmlf::detail
