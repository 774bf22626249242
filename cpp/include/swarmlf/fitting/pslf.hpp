// PSLF: a swarm whose particles are SLF fits from the same starting factors (PSLF eq. 12-15).
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "swarmlf/solvers/slf.hpp"
#include "swarmlf/swarm/search.hpp"

namespace swarmlf::detail {

struct PslfOptions : SlfOptions, SearchOptions {
  static constexpr std::string_view kind = "pslf";

  /// Above 0, one pilot fit gives the starting factors, so that a trial needs only this many steps,
  /// and the swarm searches seven settings around the pilot's. At 0 it searches as the paper does.
  int trial_steps = 5;

  PslfOptions() {
    pattern_prior = user_gain = blend = refit = true;
    noise_weighting = 0.25;
    validation_fraction = automatic;
    max_steps = 100;
    patience = 2;
    n_particles = 6;
    max_generations = 4;
    cg_iterations = 2;
    tol = 1e-4;
  }

  static PslfOptions paper() {
    PslfOptions options;
    static_cast<SlfOptions&>(options) = SlfOptions::paper();
    options.n_particles = 10;
    options.max_generations = 20;
    options.inertia = automatic;
    options.c1 = options.c2 = 2;
    options.max_velocity = 0.2;
    options.trial_steps = 0;
    return options;
  }

  template <class Visit>
  void each(const Visit& visit) {
    SlfOptions::each(visit);
    SearchOptions::each(visit);
    visit("trial_steps", trial_steps, Allowed{0, 1e9});
  }

  /// `pilot_reg` is the λ that the pilot ended with.
  [[nodiscard]] std::vector<Range> ranges(double pilot_reg) const {
    if (trial_steps == 0 && !relative_damping) return {{"reg", 0, 0.1}, {"damping", 0, 300}};
    const auto around = [](const char* name, double start, double factor) {
      start = std::clamp(start, 1e-9, 1e9);
      return Range{name, start / factor, start * factor, true, false, start};
    };
    const auto near = [](const char* name, double start, double reach) {
      return Range{name, std::max(0.0, start - reach), std::min(1.0, start + reach), false, false,
                   start};
    };
    std::vector<Range> result{around("reg", pilot_reg, 1.6), around("damping", damping, 4),
                              near("reg_exponent", reg_exponent, 0.3),
                              near("noise_weighting", noise_weighting, 0.4)};
    if (biases) result.push_back(around("bias_reg", bias_reg, 2.5));
    if (pattern_prior) {
      result.push_back(around("user_prior_ridge", user_prior_ridge, 5));
      result.push_back(around("item_prior_ridge", item_prior_ridge, 5));
    }
    if (trains_for_mae()) result.push_back(around("huber_width", huber_width, 4));
    return result;
  }
};

}  // namespace swarmlf::detail
