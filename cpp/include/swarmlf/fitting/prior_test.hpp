// Whether the pattern prior is worth its cost, which on large data is a third of a fit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "swarmlf/fitting/probe.hpp"

namespace swarmlf::detail {

/// Two fits to a sample, with the prior and without. A sample has less to learn from, so the
/// prior gains more there than it would on all entries. `transform` has the chosen settings.
inline bool pattern_helps(const Ratings& data, const Settings& transform, std::uint64_t seed,
                          const Control& control) {
  if (data.density() >= constants::too_full_for_pattern) return false;
  const bool carries_features =
      data.descriptions(Side::users) != nullptr || data.descriptions(Side::items) != nullptr;
  if (!is_large(data.size()) || carries_features) return true;
  const Workers workers(control.threads, control.cancelled);
  const Ratings sample = probe_sample(data, constants::prior_probe_entries, seed, workers);
  const std::vector<double> errors = workers.map_ranges(2, 1, [&](std::size_t with, std::size_t) {
    PlfaOptions options = with_settings(PlfaOptions(), transform);
    options.refit = false;
    options.pattern_prior = with == 1;
    options.random_state = seed;
    return comparable_fit(sample, options, {.threads = 1}).validation_error;
  });
  return !(errors[1] > (1 - constants::least_prior_gain) * errors[0]);
}

}  // namespace swarmlf::detail
