// A whole fit by the Gibbs sampler.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "swarmlf/fitting/job.hpp"
#include "swarmlf/fitting/pilot_forecasts.hpp"
#include "swarmlf/solvers/gibbs.hpp"

namespace swarmlf::detail {

/// The prior's B in the average's lanes, which is the regression of its rows on their features.
inline ConstMatrix prior_map_of(const Sampler& sampler, Side side, const Workers& workers) {
  Matrix map =
      sampler.chain().hyperpriors[side].regress(sampler.average().rows, workers).to_floats();
  for (std::size_t feature = 0; feature < map.rows(); ++feature) {
    map.row(feature)[Layout::unit_lane(side)] = feature == 0 ? 1 : 0;
  }
  return map;
}

inline Solution solution_of(const Sampler& sampler, bool pattern_prior, const Workers& workers) {
  const Average& average = sampler.average();
  Solution solution{.layout = average.layout,
                    .rows = average.rows,
                    .part = sampler.chain().part,
                    .objective = {},
                    .tuned = sampler.tuned(),
                    .error = sampler.validation_error()};
  solution.tuned["rank"] = solution.layout.rank;
  if (pattern_prior) {
    solution.maps = {.users = prior_map_of(sampler, Side::users, workers),
                     .items = prior_map_of(sampler, Side::items, workers)};
  }
  return solution;
}

inline Posterior in_order_of_ids(Posterior posterior, const Problem& problem) {
  for (const Side side : both_sides) {
    PosteriorSide& own = posterior.sides[side];
    own.noise_ratios = in_order_of_ids(own.noise_ratios, problem, side);
    own.variances = in_order_of_ids(own.variances, problem, side);
  }
  return posterior;
}

/// The sampler can weigh more features than the other solvers, where they cost little time. The
/// pattern has no more of them than its short side has rows.
inline std::optional<std::size_t> pattern_width_for(const Ratings& data) {
  const std::size_t short_side = std::min(data.count(Side::users), data.count(Side::items));
  if (short_side < constants::shortest_side_for_pattern) return 0;
  const std::size_t rows = data.count(Side::users) + data.count(Side::items);
  const std::size_t work = data.size() + constants::entries_like_a_row * rows;
  if (work > constants::most_work_for_wide_pattern) return std::nullopt;
  return std::min((plain_features + short_side + lanes - 1) / lanes * lanes,
                  constants::wide_pattern);
}

struct SampledModel {
  Model model;
  std::vector<ScoredEntry> held_out;  ///< if the plan keeps the validated rows
};

inline SampledModel sample_model(const Ratings& data, const GibbsOptions& options,
                                 SamplerPlan needs, const Control& control) {
  const JobPlan plan{.validation_fraction = options.validation_fraction,
                     .transform = {.values = static_cast<const ValueSettings&>(options)},
                     .pattern_prior = options.pattern_prior,
                     .pattern_width = pattern_width_for(data),
                     .times = options.use_times,
                     .seed = options.random_state};
  Job job(data, plan, control);
  if (!job.problem().transform.is_affine()) needs.keep_validated_rows = true;
  needs.forecasts = pilot_forecasts(job.problem(), options.random_state, job.workers());
  Sampler sampler(job.problem(), options, needs, job.workers(), job.log());
  Stop stop = Stop::cancelled;
  try {
    stop = sampler.sample(job.refits());
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch)
  }
  job.ignore_cancelling();
  sampler.finish();
  const Posterior posterior = in_order_of_ids(sampler.posterior(), job.problem());
  const bool has_pattern = !job.problem().pattern.embeddings.empty();
  Solution solution = solution_of(sampler, has_pattern, job.workers());
  if (!sampler.validated_rows().empty()) {
    solution.held_out = score_validation(job.problem(), sampler.validated_rows());
    for (std::size_t at = 0; at < solution.held_out.size(); ++at)
      solution.held_out[at].score += sampler.validated_shifts()[at];
  }
  const std::optional<Drift> drift = sampler.drift();
  Model model = job.finish(solution, std::string(GibbsOptions::kind), settings_of(options), stop);
  model.objective.reset();  // the posterior places newcomers
  model.posterior = posterior;
  model.drift = drift;
  return {.model = std::move(model), .held_out = std::move(solution.held_out)};
}

inline Model fit_model(const Ratings& data, const GibbsOptions& options, const Control& control) {
  return sample_model(data, options, {}, control).model;
}

}  // namespace swarmlf::detail
