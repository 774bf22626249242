// On thin data, or under little noise, the λ that suits the real factors lets surplus ones fit the
// noise and the gaps between the entries. A fit without them is then better, often by far.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <numeric>
#include <optional>
#include <vector>

#include "swarmlf/fitting/control.hpp"
#include "swarmlf/model/components.hpp"
#include "swarmlf/training/options.hpp"

namespace swarmlf::detail {

/// The factors before the last wide gap in the spectrum beyond which much of the error may lie.
inline std::optional<std::size_t> rank_without_surplus(const Model& model, const Workers& workers) {
  const double error = model.validation_error / model.transform.slope;
  if (!std::isfinite(error)) return std::nullopt;
  const bool has_low_noise = error < constants::low_noise;
  // On fewer entries, luck would decide, and the mean of several fits does as much.
  if (!has_low_noise && static_cast<double>(model.tuned_entries) < constants::averaging_entries)
    return std::nullopt;
  const std::vector<double> variances = ScoreSpectrum(model, true, workers).variances();
  const double noticeable = constants::surplus_share * error * error * model.sides.items.count();
  // Under little noise the error is itself the surplus's work, and sets no limit to it.
  const double largest = has_low_noise ? worst_error : noise_component(model);
  // A lesser gap may lie among the surplus factors, so it counts only where there is no wide one.
  for (const double ratio : {constants::spectral_gap, constants::trial_gap}) {
    double surplus = 0;
    for (std::size_t rank = variances.size(); rank-- > 1 && variances[rank] < largest;) {
      surplus += variances[rank];
      if (variances[rank - 1] > ratio * variances[rank] && surplus > noticeable) return rank;
    }
  }
  return std::nullopt;
}

/// Fits again at that rank, on the same hold-out, and returns the better model. `options` are then
/// those that it was fitted with.
template <std::derived_from<AveragingSettings> Options, class Fit>
Model narrowed(Model wide, Options& options, const Control& control, const Fit& fit) {
  if (options.rank != 0 || !options.biases || wide.stop == Stop::cancelled) return wide;
  const std::optional<std::size_t> rank = rank_without_surplus(wide, control.threads);
  if (!rank) return wide;
  Options fewer = options;
  fewer.rank = static_cast<int>(*rank);
  fewer.user_gain = false;  // It would take the place of a factor.
  Control here = control;
  here.conduct = Control().conduct;  // Workers and a checkpoint belong to the first search.
  try {
    Model narrow = fit(fewer, here);
    if (narrow.stop == Stop::cancelled) throw Cancelled();
    if (!(narrow.validation_error < wide.validation_error)) return wide;
    narrow.settings = wide.settings;
    narrow.tuned["user_gain"] = false;
    options = fewer;
    return narrow;
  } catch (const Cancelled&) {
    wide.stop = Stop::cancelled;
    return wide;
  }
}

template <class Options, class Fit>
Model narrowed(Model only, Options& /*options*/, const Control& /*control*/, const Fit& /*fit*/) {
  return only;
}

}  // namespace swarmlf::detail
