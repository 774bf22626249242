// Stochastic gradient descent at one learning rate (PLFA eq. 4).
#pragma once

#include <cmath>
#include <string_view>

#include "swarmlf/training/epochs.hpp"

namespace swarmlf::detail {

/// One sweep over the entries being trained on. Returns the root mean square residual.
inline double sweep(Training& training, double rate) {
  const kernels::Objective objective = training.kernel_objective();
  kernels::RowStep* const steps = training.objective.steps(static_cast<float>(rate), objective);
  const auto kernel = kernels::active().sgd;
  const double squares = training.problem.tiles.sum(
      training.part, training.workers,
      [&](kernels::Entries tile) { return kernel(tile, objective, steps); });
  return std::sqrt(squares / training.entry_count());
}

struct SgdOptions : CommonOptions {
  static constexpr std::string_view kind = "sgd";
  static constexpr std::size_t spare_matrices = 0;

  double learning_rate = automatic;
  double rate_decay = 1;  ///< multiplies the rate after every sweep
  int epochs = 50;

  static SgdOptions paper() {
    SgdOptions options;
    options.follow_papers(0.03, -0.05, 0.05);
    options.epochs = 1000;
    options.validation_fraction = 0.125;
    return options;
  }

  template <class Visit>
  void each(const Visit& visit) {
    CommonOptions::each(visit);
    visit("learning_rate", learning_rate, allowed::positive.or_automatic());
    visit("rate_decay", rate_decay, Allowed{0.01, 1});
    visit("epochs", epochs, allowed::count);
  }
};

inline Stop train(Training& training, const SgdOptions& options) {
  struct Solver {
    Training& training;
    LearningRate rate;

    double pass() { return sweep(training, rate.next()); }
    void recover() { rate.lower(); }
    [[nodiscard]] Settings tuned() const { return rate.tuned(); }
  } solver{training, {options.learning_rate, 0x1p-7, options.rate_decay}};
  return run_epochs(training, options.epochs, solver);
}

}  // namespace swarmlf::detail
