// A fitted model, from whichever solver. It never changes, so many threads may use it at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "swarmlf/base/table.hpp"
#include "swarmlf/data/ratings.hpp"
#include "swarmlf/data/transform.hpp"
#include "swarmlf/model/layout.hpp"
#include "swarmlf/objective/blend.hpp"
#include "swarmlf/objective/pattern_features.hpp"
#include "swarmlf/training/progress.hpp"

namespace swarmlf::detail {

struct ModelSide {
  std::shared_ptr<const IdTable> ids;
  Matrix rows;  ///< one for each id, and a last one for every unknown id
  Penalty penalty;

  // The pattern prior; empty without one.
  Matrix votes;
  Matrix prior_map;
  Array<double> ridges;
  LogCounts log_counts;

  [[nodiscard]] std::uint32_t count() const { return static_cast<std::uint32_t>(ids->size()); }
  [[nodiscard]] std::uint32_t row_index(std::uint32_t index) const {
    return std::min(index, count());
  }
  [[nodiscard]] const float* row(std::uint32_t index) const { return rows.row(row_index(index)); }
};

struct Model {
  std::string kind;
  Settings settings;  ///< what the fit was given
  Settings tuned;     ///< what it chose
  History history;
  Stop stop = Stop::max_steps;
  double validation_error = worst_error;  ///< infinite if nothing was held out

  std::size_t tuned_entries = 0;  ///< how many entries there were when the settings were chosen

  Layout layout;
  Scale scale;
  kernels::Loss loss;
  Blend blend;  ///< already applied to the rows
  double noise = 1;
  bool nonnegative = false;
  PerSide<ModelSide> sides;
  Pattern rated;  ///< empty if it was left out of the file

  [[nodiscard]] double predict(const Id& user, const Id& item) const {
    const std::uint32_t user_index = sides.users.ids->find(user);
    const std::uint32_t item_index = sides.items.ids->find(item);
    double prediction = 0;
    predict_range(&user_index, &item_index, 1, &prediction);
    return prediction;
  }

  /// For indices from the id tables, where `unknown_id` is allowed.
  void predict(std::span<const std::uint32_t> users, std::span<const std::uint32_t> items,
               std::span<double> predictions, const Workers& workers = {}) const {
    require(users.size() == items.size() && users.size() == predictions.size(),
            "users and items must have the same length");
    workers.for_ranges(users.size(), entry_grain / 4, [&](std::size_t begin, std::size_t end) {
      predict_range(&users[begin], &items[begin], end - begin, &predictions[begin]);
    });
  }

  [[nodiscard]] Array<double> predict(const Ratings& pairs, const Workers& workers = {}) const {
    Array<double> predictions(pairs.size());
    predict(pairs.ids(Side::users).indices_in(*sides.users.ids),
            pairs.ids(Side::items).indices_in(*sides.items.ids), predictions, workers);
    return predictions;
  }

  /// The rank's columns for each id, in the caller's units. A prediction before clipping is
  /// scale.offset + user bias + item bias + the product of the two rows.
  [[nodiscard]] Array<double> factors(Side side) const {
    Array<double> result(sides[side].count() * layout.rank);
    double* out = result.data();
    const double unit = std::sqrt(scale.unit);
    for (std::uint32_t index = 0; index < sides[side].count(); ++index) {
      const float* row = sides[side].row(index);
      for (std::size_t lane = layout.first_factor(); lane < layout.used_lanes(); ++lane)
        *out++ = unit * row[lane];
      if (layout.gain) *out++ = unit * (row[1] - (side == Side::users ? 1.0 : 0.0));
    }
    return result;
  }

  [[nodiscard]] Array<double> biases(Side side) const {
    Array<double> result(sides[side].count(), 0.0);
    for (std::uint32_t index = 0; layout.biases && index < sides[side].count(); ++index) {
      result[index] = scale.unit * sides[side].row(index)[Layout::bias_lane(side)];
    }
    return result;
  }

  /// Sets `row` to the centre of a row of `side` whose known entries are with `partners`.
  void centre(Side side, std::span<const std::uint32_t> partners, float* row) const {
    const Matrix& map = sides[side].prior_map;
    layout.make_neutral(side, row);
    if (map.empty()) return;
    const Matrix& votes = sides[other(side)].votes;
    Array<float> features(votes.width, 0.0F);
    for (const std::uint32_t partner : partners) {
      kernels::active().add_scaled(features.data(), 1, votes.row(partner), votes.width,
                                   features.data());
    }
    finish_features(features.data(), votes.width, static_cast<float>(partners.size()),
                    sides[side].log_counts);
    kernels::active().multiply({.left = features.data(),
                                .row_stride = votes.width,
                                .rows = 1,
                                .depth = votes.width,
                                .right = map.row(0),
                                .width = map.width,
                                .product = row});
  }

 private:
  void predict_range(const std::uint32_t* users, const std::uint32_t* items, std::size_t count,
                     double* out) const {
    constexpr std::size_t batch = 256;
    std::array<Entry, batch> cells;   // NOLINT(*-member-init)
    std::array<float, batch> scores;  // NOLINT(*-member-init)
    const std::uint32_t no_user = sides.users.count();
    const std::uint32_t no_item = sides.items.count();
    for (std::size_t begin = 0; begin < count; begin += batch) {
      const std::size_t size = std::min(batch, count - begin);
      for (std::size_t at = 0; at < size; ++at) {
        cells[at] = {std::min(users[begin + at], no_user), std::min(items[begin + at], no_item), 0};
      }
      kernels::active().score({cells.data(), size}, sides.users.rows.row(0),
                              sides.items.rows.row(0), layout.width(), scores.data());
      for (std::size_t at = 0; at < size; ++at) {
        const bool nothing_known = cells[at].user == no_user && cells[at].item == no_item;
        out[begin + at] = nothing_known ? scale.mean : scale.outward(scores[at]);
      }
    }
  }
};

}  // namespace swarmlf::detail
