// The loop that the solvers with fixed settings share.
#pragma once

#include <cmath>
#include <utility>

#include "swarmlf/training/training.hpp"

namespace swarmlf::detail {

inline constexpr Setting epochs_setting{"epochs", "The most passes over the entries",
                                        allowed::count};

/// Runs up to `epochs` passes of a solver, which has:
///   pass()     trains once on every entry, and returns the root mean square residual
///   recover()  makes the next pass safer after one was undone, or throws Diverged
///   tuned()    the settings in force
template <class Solver>
Stop run_epochs(Training& training, int epochs, Solver& solver) {
  constexpr int unvalidated_keep_period = 8;  // a copy of the factors can cost as much as a pass
  const bool validating = training.validating();
  Patience patience(training.options().patience, training.options().tol, training.plateau());
  for (int epoch = 1, kept_epoch = 0; epoch <= epochs; ++epoch) {
    const double residual = solver.pass();
    double error = worst_error;
    if (!training.blown_up(residual)) {
      if (epoch >= constants::passes_without_prior || !training.is_fresh())
        training.advance_prior();
      error = training.error_or(residual);
      if (validating || epoch % unvalidated_keep_period == 0 || epoch == epochs) {
        Settings tuned = solver.tuned();
        tuned["epochs"] = epoch;
        error = training.consider(error, tuned);
        if (std::isfinite(error)) kept_epoch = epoch;
      }
    }
    if (!std::isfinite(error)) {
      training.restore_best();
      solver.recover();
      epoch = kept_epoch;
      continue;
    }
    training.report({}, error);
    if (validating && patience.exhausted(error)) return Stop::converged;
  }
  return Stop::max_steps;
}

/// Takes in new entries, by a share of the passes that led to the best factors.
template <class Options>
  requires requires(Options options) { options.epochs; }
void resume(Training& training, Options options) {
  const Settings& tuned = training.best().tuned;
  const auto passes = tuned.find("epochs");
  const double made = passes != tuned.end() ? static_cast<double>(passes->second) : options.epochs;
  options.epochs = static_cast<int>(std::ceil(made * constants::resumed_pass_share));
  train(training, options);
}

/// A learning rate that is halved when training diverges, unless the caller fixed it.
class LearningRate {
 public:
  LearningRate(double setting, double fallback, double decay)
      : fixed_(!std::isnan(setting)), value_(or_else(setting, fallback)), decay_(decay) {}

  /// The rate for the coming pass.
  float next() { return static_cast<float>(value_ * std::exchange(decayed_, decayed_ * decay_)); }
  [[nodiscard]] Settings tuned() const { return {{"learning_rate", value_}}; }

  void lower() {
    if (fixed_ || value_ < 1e-20) {
      throw Diverged("training diverged at learning_rate=" + to_text(value_) +
                     ": lower learning_rate, or leave it unset so that it adapts");
    }
    value_ /= 2;
  }

 private:
  bool fixed_;
  double value_;
  double decay_;
  double decayed_ = 1;
};

}  // namespace swarmlf::detail
