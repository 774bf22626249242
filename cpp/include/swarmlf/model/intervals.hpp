// Prediction intervals, from a model that has a posterior.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "swarmlf/model/model.hpp"

namespace swarmlf::detail {

/// Throws unless the model can give intervals at this level.
inline const Posterior& posterior_for_intervals(const Model& model, double level) {
  require(model.posterior.has_value(),
          "this model does not know how sure it is: fit a Gibbs model for intervals");
  log_odds_for(level);
  return *model.posterior;
}

/// For indices from the id tables, where `unknown_id` is allowed.
inline void predict_interval(const Model& model, std::span<const std::uint32_t> users,
                             std::span<const std::uint32_t> items, double level,
                             std::span<Interval> intervals, const Workers& workers = {},
                             std::span<const double> times = {}) {
  const Posterior& posterior = posterior_for_intervals(model, level);
  require_pairs(users.size(), items.size(), times.size(), intervals.size());
  workers.for_ranges(users.size(), entry_grain / 4, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) {
      const float score = model.knows_neither(users[at], items[at])
                              ? model.transform.mean_score()
                              : dot(model.sides.users.row(users[at]),
                                    model.sides.items.row(items[at]), model.layout.width()) +
                                    model.shift(users[at], items[at]);
      const double deviation = posterior.deviation(posterior.sides.users.spread(users[at]),
                                                   posterior.sides.items.spread(items[at]));
      const std::optional<float> shift =
          model.drift && !times.empty() ? model.drift->at(users[at], times[at]) : std::nullopt;
      intervals[at] = posterior.interval(score + shift.value_or(0),
                                         shift ? model.drift->narrowing * deviation : deviation,
                                         level, model.transform.of(items[at]));
    }
  });
}

/// The value lies in the interval with the probability `level`.
inline Interval predict_interval(const Model& model, const Id& user, const Id& item,
                                 double level = 0.9, double time = no_time) {
  const std::uint32_t user_index = model.sides.users.ids->find(user);
  const std::uint32_t item_index = model.sides.items.ids->find(item);
  Interval interval;
  predict_interval(model, {&user_index, 1}, {&item_index, 1}, level, {&interval, 1}, 1, {&time, 1});
  return interval;
}

}  // namespace swarmlf::detail
