// SGD's gradient with Adam's moments for each factor (Kingma and Ba, 2015).
#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "swarmlf/solvers/sgd.hpp"

namespace swarmlf::detail {

struct AdamOptions : SgdOptions {
  static constexpr std::string_view kind = "adam";
  static constexpr std::size_t spare_matrices = 2;

  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;

  static AdamOptions paper() { return {SgdOptions::paper()}; }

  template <class Visit>
  void each(const Visit& visit) {
    SgdOptions::each(visit);
    visit(beta1, {"beta1", "The decay of the first moment", {0, 0.99999}});
    visit(beta2, {"beta2", "The decay of the second moment", {0, 0.99999}});
    visit(epsilon, {"epsilon", "Added to the root of the second moment", allowed::positive});
  }
};

class AdamSolver {
 public:
  AdamSolver(State& state, const AdamOptions& options)
      : state_(state),
        options_(options),
        rate_(options.learning_rate, usual_rate, options.rate_decay) {
    forget();
  }

  double pass() {
    const kernels::Objective objective = state_.kernel_objective();
    const kernels::AdamState moments{.first_moments = first_.row(0),
                                     .second_moments = second_.row(0),
                                     .decayed = decayed_.data(),
                                     .rate = rate_.next(),
                                     .beta1 = static_cast<float>(options_.beta1),
                                     .beta2 = static_cast<float>(options_.beta2),
                                     .epsilon = static_cast<float>(options_.epsilon)};
    const double squares = state_.sum_tiles(
        [&](kernels::Entries tile) { return kernels::active().adam(tile, objective, moments); });
    return std::sqrt(squares / state_.entry_count());
  }

  void recover() {
    rate_.lower();
    forget();
  }

  [[nodiscard]] Settings tuned() const { return rate_.tuned(); }

 private:
  static constexpr double usual_rate = 0.001;

  void forget() {
    first_ = Matrix::zeros(state_.factors().rows(), state_.factors().width);
    second_ = first_.clone();
    decayed_ = Array<float>(2 * state_.factors().rows(), 1.0F);
  }

  State& state_;
  AdamOptions options_;
  LearningRate rate_;
  Matrix first_;
  Matrix second_;
  Array<float> decayed_;
};

inline Stop train(Training& training, const AdamOptions& options) {
  AdamSolver solver(training.state(), options);
  return run_epochs(training, options.epochs, solver);
}

}  // namespace swarmlf::detail
