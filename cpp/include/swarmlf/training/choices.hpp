// What a fit decides from the shape of its data, before it trains.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "swarmlf/base/constants.hpp"
#include "swarmlf/objective/objective.hpp"
#include "swarmlf/training/options.hpp"
#include "swarmlf/training/problem.hpp"

namespace swarmlf::detail {

inline bool is_large(std::size_t entries) { return entries >= constants::large_data; }

/// Whether the solver will find the width: see rank_path.hpp. Small data gets several fits, which
/// must have one width to be averaged.
inline bool has_open_width(const TiledMatrix& matrix, const CommonOptions& options) {
  return options.finds_width && options.rank == 0 && std::isnan(options.reg) &&
         !matrix.tiles.of(Part::validation).empty() &&
         2 * static_cast<double>(matrix.tiles.of(Part::training).size()) >
             constants::averaging_entries;
}

inline Layout layout_for(const TiledMatrix& matrix, const CommonOptions& options) {
  const bool open = options.rank == 0;
  const bool room_for_gain = open || options.rank >= options.min_gain_rank;
  Layout layout{.rank = static_cast<std::size_t>(options.rank),
                .biases = options.biases,
                .gain = options.biases && options.user_gain && room_for_gain};
  if (open) {
    const std::size_t width =
        has_open_width(matrix, options) && is_large(matrix.tiles.entries.size())
            ? std::min(2 * lanes, natural_width(matrix))
            : natural_width(matrix);
    layout.rank = width - layout.first_factor() + (layout.gain ? 1 : 0);
  }
  return layout;
}

/// They give this layout again. A rank that was found has a gain, however low it is.
inline Settings settings_for(const Layout& layout, int min_gain_rank) {
  Settings settings{{"rank", layout.rank}};
  if (layout.gain && std::cmp_less(layout.rank, min_gain_rank))
    settings["min_gain_rank"] = layout.rank;
  return settings;
}

inline bool has_outliers(const Problem& problem) {
  const double deviation = std::max(1.0, problem.biases.deviation);
  const Interval scores = problem.transform.scores();
  return std::max(scores.high, -scores.low) > constants::outlier_deviations * deviation;
}

inline ObjectivePlan objective_for(const Problem& problem, const CommonOptions& options) {
  return {.layout = layout_for(problem.matrix, options),
          .loss = static_cast<const LossSettings&>(options),
          .penalty = static_cast<const PenaltySettings&>(options),
          .has_outliers = has_outliers(problem)};
}

/// Below 1 where biases leave the factors unusually little to explain.
inline double residual_scale(const Problem& problem, const ModelSettings& settings) {
  if (!settings.standardize || !settings.biases) return 1;
  return std::clamp(problem.biases.deviation / constants::usual_residual, 1e-4, 1.0);
}

/// Whether training on the validation entries too would add much.
inline bool validation_matters(const Tiles& tiles) {
  return static_cast<double>(tiles.of(Part::validation).size()) >
         constants::negligible_validation * static_cast<double>(tiles.entries.size());
}

/// The share of the validation error that a search can gain by chance alone.
inline double chance_gain(const Tiles& tiles) {
  const auto entries = static_cast<double>(tiles.of(Part::validation).size());
  return constants::chance_gain / (entries + constants::chance_entries);
}

}  // namespace swarmlf::detail
