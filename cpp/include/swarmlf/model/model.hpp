// A fitted model, from whichever solver. It never changes, so many threads may use it at once.
// Copies share its arrays, and none can write to them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "swarmlf/base/history.hpp"
#include "swarmlf/base/lazy.hpp"
#include "swarmlf/base/value.hpp"
#include "swarmlf/data/ratings.hpp"
#include "swarmlf/data/transform.hpp"
#include "swarmlf/model/drift.hpp"
#include "swarmlf/model/feature_part.hpp"
#include "swarmlf/model/layout.hpp"
#include "swarmlf/model/pattern_prior.hpp"
#include "swarmlf/model/posterior.hpp"
#include "swarmlf/model/provenance.hpp"
#include "swarmlf/model/row_objective.hpp"
#include "swarmlf/model/shifts.hpp"
#include "swarmlf/relevance/relevance.hpp"

namespace swarmlf::detail {

inline void require_pairs(std::size_t users, std::size_t items, std::size_t times,
                          std::size_t results) {
  require(users == items && users == results, "users and items must have the same length");
  require(times == 0 || times == users, "times must have one for each pair");
}

struct ModelSide {
  std::shared_ptr<const IdTable> ids;
  ConstMatrix rows;  ///< one for each id, and a last one for every unknown id
  Shifts shifts = {};

  [[nodiscard]] std::uint32_t count() const { return static_cast<std::uint32_t>(ids->size()); }
  [[nodiscard]] const float* row(std::uint32_t index) const {
    return rows.row(std::min(index, count()));
  }
};

struct Model {
  std::string kind;
  Settings settings;  ///< what the fit was given
  Settings tuned;     ///< what it chose
  History history;
  Stop stop = Stop::max_steps;
  double validation_error = worst_error;  ///< infinite if nothing was held out
  std::size_t tuned_entries = 0;          ///< how many there were when the settings were chosen

  Layout layout;
  Transform transform;
  PerSide<ModelSide> sides;

  // The optional parts, which `each_part` in model_file.hpp lists.
  std::optional<RowObjective> objective;
  std::optional<Pattern> rated;
  std::optional<PatternPrior> prior;
  std::optional<SearchPlan> search;
  std::optional<Turnover> turnover;
  std::optional<Digest> digest;  ///< only if entries can be added to its rows
  std::optional<Posterior> posterior;
  std::optional<Drift> drift;
  std::optional<Relevance> relevance;
  PerSide<std::optional<FeaturePart>> features;

  PerSide<Lazy<Relevance>> lazy_relevance;  ///< see ranking_part.hpp

  /// A Ranker has no rows, and only makes lists.
  [[nodiscard]] bool predicts() const { return layout.rank > 0; }
  void require_predictions() const {
    require(predicts(), "a Ranker makes lists, and predicts no values");
  }

  [[nodiscard]] double predict(const Id& user, const Id& item, double time = no_time) const {
    const std::uint32_t user_index = sides.users.ids->find(user);
    const std::uint32_t item_index = sides.items.ids->find(item);
    double prediction = 0;
    predict_range(&user_index, &item_index, &time, 1, &prediction);
    return prediction;
  }

  /// For indices from the id tables, where `unknown_id` is allowed. `times` may be empty.
  void predict(std::span<const std::uint32_t> users, std::span<const std::uint32_t> items,
               std::span<double> predictions, const Workers& workers = {},
               std::span<const double> times = {}) const {
    require_pairs(users.size(), items.size(), times.size(), predictions.size());
    workers.for_ranges(users.size(), entry_grain / 4, [&](std::size_t begin, std::size_t end) {
      predict_range(&users[begin], &items[begin], times.empty() ? nullptr : &times[begin],
                    end - begin, &predictions[begin]);
    });
  }

  [[nodiscard]] Array<double> predict(const Ratings& pairs, const Workers& workers = {}) const {
    Array<double> predictions(pairs.size());
    predict(indices_of(pairs, Side::users), indices_of(pairs, Side::items), predictions, workers,
            pairs.column(Column::time));
    return predictions;
  }

  /// The index here, or `unknown_id`, of each entry's id.
  [[nodiscard]] Array<const std::uint32_t> indices_of(const Ratings& entries, Side side) const {
    return entries.ids(side).indices_in(*sides[side].ids);
  }

  /// The size of the residuals, as a difference of scores.
  [[nodiscard]] double noise() const {
    if (objective) return objective->noise;
    return posterior ? std::sqrt(posterior->noise) : 1;
  }

  /// Factors and biases are in the caller's units if the transform is affine, and else are scores.
  [[nodiscard]] double factor_unit() const { return transform.is_affine() ? transform.slope : 1; }

  /// The rank's columns for each id. If the transform is affine, a prediction before clipping is
  /// the offset + user bias + item bias + the product of the two rows.
  [[nodiscard]] Array<double> factors(Side side) const {
    Array<double> result(sides[side].count() * layout.rank);
    if (!predicts()) return result;
    double* out = result.data();
    const double unit = std::sqrt(factor_unit());
    for (std::uint32_t index = 0; index < sides[side].count(); ++index) {
      const float* row = sides[side].row(index);
      for (std::size_t lane = layout.first_factor(); lane < layout.used_lanes(); ++lane)
        *out++ = unit * row[lane];
      if (layout.gain) *out++ = unit * Layout::gain_factor(side, row);
    }
    return result;
  }

  [[nodiscard]] Array<double> biases(Side side) const {
    Array<double> result(sides[side].count(), 0.0);
    for (std::uint32_t index = 0; layout.biases && index < sides[side].count(); ++index) {
      result[index] = factor_unit() * sides[side].row(index)[Layout::bias_lane(side)];
    }
    return result;
  }

  /// Sets `row` to the centre of a row of `side` whose known entries are with `partners`,
  /// and which has these encoded features.
  void centre(Side side, std::span<const std::uint32_t> partners, float* row,
              kernels::PickedRows described = {}) const {
    layout.make_neutral(side, row);
    if (prior) prior->centre(side, partners, row);
    if (!described.indices.empty()) features[side].value().centre.add_to(described, row);
  }

  /// Sets `row` to that of an id with these encoded features and no entries.
  void place_by_features(Side side, kernels::PickedRows described, float* row) const {
    features[side].value().alone.set(described, row);
    if (!objective || !objective->nonnegative) return;
    std::transform(row, row + layout.width(), row,
                   [](float value) { return std::max(value, 0.0F); });
  }

  /// How many ids had entries. Those after them have only features.
  [[nodiscard]] std::size_t with_entries(Side side) const {
    return features[side] ? features[side]->with_entries : sides[side].count();
  }

  [[nodiscard]] Standing standing(Side side, std::size_t index) const {
    if (index < with_entries(side)) return Standing::known;
    return index < sides[side].count() ? Standing::described : Standing::unknown;
  }

  /// Such a pair is predicted by the mean.
  [[nodiscard]] bool knows_neither(std::size_t user, std::size_t item) const {
    return user >= sides.users.count() && item >= sides.items.count();
  }

  /// What the score of an id and a `partner` of `side` has beyond the product of their rows.
  [[nodiscard]] float shift(Standing own, Shift own_shift, Side side, std::size_t partner) const {
    return own_shift.with(standing(side, partner)) + sides[side].shifts.of(partner).with(own);
  }

  [[nodiscard]] float shift(std::size_t user, std::size_t item) const {
    return shift(standing(Side::users, user), sides.users.shifts.of(user), Side::items, item);
  }

  /// The prediction for a score. Under a power, the doubt of an unknown id raises the mean.
  [[nodiscard]] double outward(ValueMap map, float score, PerSide<Standing> pair) const {
    for (const Side side : both_sides) {
      const Array<const float>& doubt = sides[other(side)].shifts.doubt;
      if (pair[side] == Standing::unknown && map.spread > 0 && !doubt.empty())
        map.spread = std::sqrt(map.spread * map.spread + std::abs(doubt[0]));
    }
    return map.outward(score);
  }

 private:
  [[nodiscard]] double predict_new(std::uint32_t user, std::uint32_t item, float product) const {
    if (knows_neither(user, item)) return transform.shared.bounds.clamp(transform.shared.mean);
    const PerSide<Standing> pair{standing(Side::users, user), standing(Side::items, item)};
    return outward(transform.of(item), product + shift(user, item), pair);
  }

  void predict_range(const std::uint32_t* users, const std::uint32_t* items, const double* times,
                     std::size_t count, double* out) const {
    require_predictions();
    constexpr std::size_t batch = 256;
    std::array<Entry, batch> cells;   // NOLINT(*-member-init)
    std::array<float, batch> scores;  // NOLINT(*-member-init)
    const std::uint32_t no_user = sides.users.count();
    const std::uint32_t no_item = sides.items.count();
    const PerSide<std::size_t> known{with_entries(Side::users), with_entries(Side::items)};
    for (std::size_t begin = 0; begin < count; begin += batch) {
      const std::size_t size = std::min(batch, count - begin);
      for (std::size_t at = 0; at < size; ++at) {
        cells[at] = {std::min(users[begin + at], no_user), std::min(items[begin + at], no_item), 0};
      }
      kernels::active().score({cells.data(), size}, sides.users.rows.row(0),
                              sides.items.rows.row(0), layout.width(), scores.data());
      for (std::size_t at = 0; drift && times != nullptr && at < size; ++at) {
        scores[at] += drift->at(cells[at].user, times[begin + at]).value_or(0);
      }
      for (std::size_t at = 0; at < size; ++at) {
        const auto [user, item, value] = cells[at];
        out[begin + at] = user < known.users && item < known.items
                              ? transform.of(item).outward(scores[at])
                              : predict_new(user, item, scores[at]);
      }
    }
  }
};

}  // namespace swarmlf::detail
