// Tunes λ within one fit: it starts where only clear structure earns a factor, and falls until the
// validation error stops improving.
#pragma once

#include <cmath>

#include "swarmlf/training/training.hpp"

namespace swarmlf::detail {

class RegPath {
 public:
  /// λ, if the caller left it open, starts at this share of the noise edge and falls by `decay`
  /// each round.
  RegPath(Training& training, double first_share, double decay)
      : training_(training),
        open_(std::isnan(training.options().reg)),
        share_(first_share),
        decay_(decay),
        patience_(rounds_to_wait(), training.options().tol, training.plateau()),
        unblended_patience_(patience_) {
    if (training.options().trains_for_mae()) {
      share_ *= constants::robust_path_widening;
      decay_ *= decay;
    }
    apply();
  }

  /// Takes the errors after a round of training. Returns false when another round would not help.
  bool advance(double error, double unblended_error) {
    // Too large a λ also holds the error on the plateau, so λ must come down before that counts.
    if (open_ && share_ <= constants::nominal_reg_share) {
      if (!training_.validating()) return false;
      patience_.leave_plateau();
      unblended_patience_.leave_plateau();
    }
    // The blend can make up for factors that are still growing, and so hide their progress.
    const bool still_learning = !unblended_patience_.exhausted(unblended_error);
    if (patience_.exhausted(error) && !still_learning) return false;
    if (training_.validating()) training_.state().objective().follow_noise(error);
    const bool gaining_fast = error < constants::large_gain * previous_error_;
    previous_error_ = error;
    share_ *= gaining_fast ? decay_ * constants::extra_reg_decay : decay_;
    apply();
    return true;
  }

 private:
  [[nodiscard]] int rounds_to_wait() const {
    const auto entries = static_cast<double>(training_.validation().size());
    const bool decisive = open_ && entries > constants::decisive_validation_entries;
    return decisive ? 1 : training_.options().patience;
  }

  void apply() {
    Objective& objective = training_.state().objective();
    if (open_) objective.set_reg(share_ * objective.noise_edge());
  }

  Training& training_;
  bool open_;
  double share_;  ///< of the noise edge
  double decay_;
  Patience patience_;
  Patience unblended_patience_;
  double previous_error_ = 0;
};

}  // namespace swarmlf::detail
