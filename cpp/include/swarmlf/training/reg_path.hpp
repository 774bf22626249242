// Tunes λ within one fit: it starts where only clear structure earns a factor, and falls until the
// validation error stops improving.
#pragma once

#include <algorithm>
#include <cmath>

#include "swarmlf/training/training.hpp"

namespace swarmlf::detail {

class RegPath {
 public:
  /// λ, if the caller left it open, starts at this share of the noise edge and falls by `decay`
  /// each round. Under the robust loss the best share varies more, so the path is wider and
  /// steeper.
  RegPath(Training& training, double start, double decay)
      : training_(training),
        decay_(training.options.trains_for_mae() ? decay * decay : decay),
        open_(std::isnan(training.options.reg)),
        share_(start * (training.options.trains_for_mae() ? 1.5 : 1)),
        patience_(open_ && is_large(training) ? 1 : training.options.patience, training.options.tol,
                  training.plateau()) {
    apply();
  }

  /// Takes the error after a round of training. Returns false when another round would not help.
  bool advance(double error) {
    // Too large a λ also holds the error on the plateau, so λ must come down before that counts.
    if (open_ && share_ <= Objective::nominal_share) {
      if (!training_.validating()) return false;
      patience_.leave_plateau();
    }
    if (patience_.exhausted(error)) return false;
    if (training_.validating()) training_.objective.follow_noise(error);
    // A gain this large is more than mere convergence: the best λ is far below.
    const bool gaining = error < 0.95 * previous_error_;
    previous_error_ = error;
    share_ *= gaining ? decay_ * 0.85 : decay_;
    apply();
    return true;
  }

 private:
  /// With this many validation entries a rise in the error is no accident, and rounds are dear.
  static bool is_large(const Training& training) {
    return training.problem.tiles.of(Part::validation).size() > 250000;
  }

  void apply() {
    if (open_) training_.objective.set_reg(share_ * training_.objective.noise_edge());
  }

  Training& training_;
  double decay_;
  bool open_;
  double share_;  ///< of the noise edge
  Patience patience_;
  double previous_error_ = 0;
};

}  // namespace swarmlf::detail
