// SLF: damped Gauss-Newton steps, each solved by conjugate gradients (PSLF eq. 4 and 11).
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "swarmlf/linalg/conjugate_gradients.hpp"
#include "swarmlf/solvers/gauss_newton.hpp"
#include "swarmlf/training/epochs.hpp"
#include "swarmlf/training/reg_path.hpp"

namespace swarmlf::detail {

struct SlfOptions : CommonOptions {
  static constexpr std::string_view kind = "slf";
  static constexpr std::size_t spare_matrices = 6;

  double damping = 0.25;  ///< γ
  bool relative_damping = true;
  bool precondition = true;
  int max_steps = 14;
  int cg_iterations = 3;
  double cg_rtol = 0.05;
  double cg_atol = 0;

  SlfOptions() { patience = 3; }

  static SlfOptions paper() {
    SlfOptions options;
    options.follow_papers(0.05, 0, 0.004);
    options.damping = 100;
    options.relative_damping = options.precondition = false;
    options.max_steps = 500;
    options.cg_iterations = 20;
    options.cg_rtol = 0;
    options.cg_atol = 100;
    options.patience = 10;
    options.validation_fraction = 0.25;
    return options;
  }

  template <class Visit>
  void each(const Visit& visit) {
    CommonOptions::each(visit);
    visit("damping", damping, allowed::non_negative);
    visit("relative_damping", relative_damping, allowed::flag);
    visit("precondition", precondition, allowed::flag);
    visit("max_steps", max_steps, allowed::count);
    visit("cg_iterations", cg_iterations, allowed::count);
    visit("cg_rtol", cg_rtol, allowed::fraction);
    visit("cg_atol", cg_atol, allowed::non_negative);
  }
};

class Slf {
 public:
  Slf(Training& training, const SlfOptions& options)
      : training_(training),
        options_(options),
        system_(training, options.precondition),
        cg_(training.factors.values.size()),
        step_(Matrix::unset(training.factors.rows(), training.factors.width)),
        previous_(Matrix::unset(training.factors.rows(), training.factors.width)) {}

  /// `fresh` says that the factors are still random.
  Stop run(int max_steps, bool fresh) {
    const auto gamma = static_cast<float>(options_.damping);
    const auto damping =
        options_.relative_damping ? kernels::Damping{0, gamma} : kernels::Damping{gamma, 0};
    const bool validating = training_.validating();
    // These steps nearly converge, so λ starts close to its usual best and barely has to move.
    std::optional<RegPath> path;
    if (fresh && validating) path.emplace(training_, 0.82, 0.99);
    const int prior_step =
        fresh && training_.prior ? std::min(passes_without_prior, max_steps / 2) : 0;
    loss_ = system_.linearise_loss();
    for (int step = 1; step <= max_steps; ++step) {
      const double before = loss_ + system_.linearise_penalty(damping);
      if (!std::isfinite(before)) return Stop::diverged;
      const CgSummary solved = cg_.solve(
          [this](const float* direction, float* image) { return system_.apply(direction, image); },
          system_.preconditioner.row(0), system_.descent.row(0), step_.row(0),
          {options_.cg_iterations, options_.cg_rtol, options_.cg_atol}, training_.workers);
      const bool moved = descend(before);
      if (step >= prior_step) training_.advance_prior();

      double error = validating ? training_.error() : std::sqrt(loss_ / training_.entry_count());
      // Just after a warm start the factors still reflect the old settings, so only the end counts.
      if (fresh || step == max_steps || !moved) {
        error = training_.consider(
            error, {{"damping", options_.damping}, {"max_steps", static_cast<double>(step)}});
      }
      if (!std::isfinite(error)) return Stop::diverged;
      training_.log.add({{"step", static_cast<double>(training_.log.history.size() + 1)},
                         {"cg_iterations", static_cast<double>(solved.iterations)},
                         {"objective", before},
                         {"error", training_.outward(error)}});
      if (!moved) return Stop::stalled;
      if (!path || step < prior_step) continue;
      const float limit = training_.objective.loss.limit;
      if (!path->advance(error)) return Stop::converged;
      if (training_.objective.loss.limit != limit) loss_ = system_.linearise_loss();
    }
    return Stop::max_steps;
  }

 private:
  /// Takes the step, halved as often as it would raise the objective. The pass that checks it is
  /// also the next step's gradient.
  bool descend(double before) {
    constexpr int most_halvings = 6;
    std::swap(training_.factors, previous_);
    float length = 1;
    for (int halvings = 0; halvings <= most_halvings; ++halvings, length /= 2) {
      for_row_ranges({0, step_.rows()}, training_.workers, [&](std::size_t begin, std::size_t end) {
        kernels::active().add_scaled(previous_.row(begin), length, step_.row(begin),
                                     (end - begin) * step_.width, training_.factors.row(begin));
      });
      const double loss = system_.linearise_loss();
      if (loss + system_.penalty() <= before) {
        loss_ = loss;
        return true;
      }
    }
    std::swap(training_.factors, previous_);
    return false;
  }

  Training& training_;
  SlfOptions options_;
  GaussNewton system_;
  ConjugateGradients cg_;
  Matrix step_;
  Matrix previous_;
  double loss_ = 0;
};

inline Stop train(Training& training, const SlfOptions& options) {
  return Slf(training, options).run(options.max_steps, training.fresh);
}

inline void resume(Training& training, const SlfOptions& options, int effort) {
  constexpr int steps_after_new_entries = 4;
  const Settings tuned = training.best.tuned;
  training.objective.set_reg(tuned.at("reg"));
  Slf(training, options).run(effort * steps_after_new_entries, false);
  training.best.tuned = tuned;
}

}  // namespace swarmlf::detail
