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
    visit("beta1", beta1, Allowed{0, 0.99999});
    visit("beta2", beta2, Allowed{0, 0.99999});
    visit("epsilon", epsilon, allowed::positive);
  }
};

class AdamSolver {
 public:
  AdamSolver(Training& training, const AdamOptions& options)
      : training_(training),
        options_(options),
        rate_(options.learning_rate, 0.001, options.rate_decay) {
    forget();
  }

  double pass() {
    const kernels::Objective objective = training_.kernel_objective();
    const kernels::AdamState state{first_.row(0),
                                   second_.row(0),
                                   decayed_.data(),
                                   rate_.next(),
                                   static_cast<float>(options_.beta1),
                                   static_cast<float>(options_.beta2),
                                   static_cast<float>(options_.epsilon)};
    const double squares = training_.problem.tiles.sum(
        training_.part, training_.workers,
        [&](kernels::Entries tile) { return kernels::active().adam(tile, objective, state); });
    return std::sqrt(squares / training_.entry_count());
  }

  void recover() {
    rate_.lower();
    forget();
  }

  [[nodiscard]] Settings tuned() const { return rate_.tuned(); }

 private:
  void forget() {
    first_ = Matrix::zeros(training_.factors.rows(), training_.factors.width);
    second_ = first_.clone();
    decayed_ = Array<float>(2 * training_.factors.rows(), 1.0F);
  }

  Training& training_;
  AdamOptions options_;
  LearningRate rate_;
  Matrix first_;
  Matrix second_;
  Array<float> decayed_;
};

inline Stop train(Training& training, const AdamOptions& options) {
  AdamSolver solver(training, options);
  return run_epochs(training, options.epochs, solver);
}

}  // namespace swarmlf::detail
