// The objective's value, gradient and Gauss-Newton product at the current factors (PSLF eq. 8-10).
// No Hessian is formed: each is one pass over the entries and one over the rows.
#pragma once

#include "swarmlf/linalg/conjugate_gradients.hpp"
#include "swarmlf/training/state.hpp"

namespace swarmlf::detail {

class GaussNewton {
 public:
  GaussNewton(State& state, bool precondition, const Workers& workers)
      : state_(state),
        workers_(workers),
        precondition_(precondition),
        descent_(Matrix::unset(state.factors().rows(), state.factors().width)),
        preconditioner_(Matrix::unset(state.factors().rows(), state.factors().width)),
        cg_(descent_.values.size()) {}

  /// Minus half the gradient.
  [[nodiscard]] const Matrix& descent() const { return descent_; }
  /// The inverse of the matrix's diagonal, or ones; zero on constant lanes.
  [[nodiscard]] const Matrix& preconditioner() const { return preconditioner_; }

  /// Starts the descent and the preconditioner with the entries' share, and returns the loss.
  double linearise_loss() {
    const kernels::Objective objective = state_.kernel_objective();
    clear_rows(descent_, {0, descent_.rows()}, workers_);
    if (precondition_) clear_rows(preconditioner_, {0, descent_.rows()}, workers_);
    float* const curvature = precondition_ ? preconditioner_.row(0) : nullptr;
    return state_.sum_tiles([&](kernels::Entries tile) {
      return kernels::active().gradient(tile, objective, descent_.row(0), curvature);
    });
  }

  /// Completes them with the penalty's share, and returns the penalty.
  double linearise_penalty(kernels::Damping damping) {
    damping_ = damping;
    return over_rows([&](kernels::Rows rows, const kernels::Objective& objective) {
      return kernels::active().penalty_gradient(rows, objective, damping, precondition_,
                                                descent_.row(0), preconditioner_.row(0));
    });
  }

  double penalty() { return over_rows(kernels::active().penalty); }

  /// image = (JᵀJ + penalty + damping) · direction. Returns directionᵀ · image.
  double apply(const float* direction, float* image) {
    const double diagonal = over_rows([&](kernels::Rows rows, const kernels::Objective& objective) {
      return kernels::active().penalty_product(rows, objective, damping_, direction, image);
    });
    const kernels::Objective objective = state_.kernel_objective();
    return diagonal + state_.sum_tiles([&](kernels::Entries tile) {
      return kernels::active().product(tile, objective, direction, image);
    });
  }

  /// Finds the step, and uses the descent up.
  CgSummary solve(const CgOptions& options, Matrix& step) {
    const auto product = [this](const float* direction, float* image) {
      return apply(direction, image);
    };
    return cg_.solve(product, preconditioner_.row(0), descent_.row(0), step.row(0), options,
                     workers_);
  }

 private:
  template <class Task>
  double over_rows(const Task& task) {
    const kernels::Objective objective = state_.kernel_objective();
    return state_.objective().sum_rows(objective,
                                       [&](kernels::Rows rows) { return task(rows, objective); });
  }

  State& state_;
  const Workers& workers_;
  bool precondition_;
  kernels::Damping damping_;
  Matrix descent_;
  Matrix preconditioner_;
  ConjugateGradients cg_;
};

}  // namespace swarmlf::detail
