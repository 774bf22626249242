// The ways in which top_n.hpp scores candidates for those who ask.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/model/model.hpp"
#include "swarmlf/relevance/top_n.hpp"

namespace swarmlf::detail {

/// Whoever a list is for.
struct Asker {
  const float* row = nullptr;        ///< its factors, if the model has any
  kernels::PickedRows history = {};  ///< its partners
  std::span<const std::uint32_t> skipped = {};
  const ValueMap* values = nullptr;  ///< if it is an item
  kernels::PickedRows features = {};
  Standing standing = Standing::known;
  Shift shift = {};

  /// With a partner of `side`.
  [[nodiscard]] float score(const Model& model, Side side, std::uint32_t partner) const {
    return dot(row, model.sides[side].row(partner), model.layout.width()) +
           model.shift(standing, shift, side, partner);
  }

  [[nodiscard]] double outward(const Model& model, Side side, std::uint32_t partner,
                               float pair_score) const {
    PerSide<Standing> pair{standing, standing};
    pair[side] = model.standing(side, partner);
    const ValueMap& map = side == Side::items ? model.transform.of(partner) : *values;
    return model.outward(map, pair_score, pair);
  }

  [[nodiscard]] double predict(const Model& model, Side side, std::uint32_t partner) const {
    return outward(model, side, partner, score(model, side, partner));
  }
};

/// Scores by sign · (the asker's row · the candidate's).
struct RowQueries {
  static constexpr bool has_boosts = false;

  std::span<const Asker> askers;
  const ConstMatrix& rows;
  float sign = 1;

  void fill(std::size_t query, float* row) const {
    kernels::active().scale_rows(askers[query].row, &sign, 1, rows.width, row);
  }
  template <class Add>
  void visit_boosts(std::size_t /*query*/, const Add& /*add*/) const {}
  static float discounted(std::size_t /*query*/, std::uint32_t /*index*/, float score) {
    return score;
  }
  /// Scores again as `predict` does, which adds in another order, so that the two agree exactly.
  [[nodiscard]] float reported(std::size_t /*query*/, const float* row, std::uint32_t index,
                               float /*score*/) const {
    return dot(row, rows.row(index), rows.width);
  }
};

/// The same with the shifts, for where an asker or a candidate has no entries.
struct ShiftedQueries : RowQueries {
  static constexpr bool has_boosts = true;

  const Model& model;
  Side side = Side::items;  ///< the candidates'

  template <class Add>
  void visit_boosts(std::size_t query, const Add& add) const {
    const Asker& asker = askers[query];
    const std::size_t first = asker.standing == Standing::known ? model.with_entries(side) : 0;
    for (auto index = static_cast<std::uint32_t>(first); index < model.sides[side].count(); ++index)
      add(index, sign * model.shift(asker.standing, asker.shift, side, index));
  }
  [[nodiscard]] float reported(std::size_t query, const float* /*row*/, std::uint32_t index,
                               float /*score*/) const {
    return sign * askers[query].score(model, side, index);
  }
};

/// The chance that a value is above the mean, from its prediction.
class Liking {
 public:
  /// `rows` are the candidates', and `noise` is the size of the residuals, as a difference of
  /// scores. `means` are the candidates' own scores of the mean, if they have any.
  Liking(ConstMatrix rows, const Transform& transform, double noise, std::vector<float> means)
      : rows_(std::move(rows)),
        low_(static_cast<float>(transform.scores().low)),
        high_(static_cast<float>(transform.scores().high)),
        mean_(transform.mean_score()),
        means_(std::move(means)),
        slope_(static_cast<float>(constants::liking_slope / noise)) {}

  [[nodiscard]] float chance(const float* row, std::uint32_t index) const {
    constexpr float certain = 30;  // beyond it the chance would underflow, and lists would tie
    const float score = std::min(std::max(dot(row, rows_.row(index), rows_.width), low_), high_);
    const float mean = index < means_.size() ? means_[index] : mean_;
    return 1 / (1 + std::exp(std::min(slope_ * (mean - score), certain)));
  }

 private:
  ConstMatrix rows_;
  float low_;
  float high_;
  float mean_;
  std::vector<float> means_;
  float slope_;
};

/// Scores by how likely the asker is to meet a candidate, times how likely to like it.
struct RelevanceQueries {
  static constexpr bool has_boosts = true;

  std::span<const Asker> askers;
  const Relevance& relevance;
  std::optional<Liking> liking = {};

  void fill(std::size_t query, float* row) const {
    relevance.query(askers[query].history, row, askers[query].features);
  }
  template <class Add>
  void visit_boosts(std::size_t query, const Add& add) const {
    constexpr std::size_t ahead = 4;
    const auto [history, weights] = askers[query].history;
    for (std::size_t at = 0; at < history.size(); ++at) {
      if (at + ahead < history.size()) relevance.prefetch_links(history[at + ahead]);
      const float weight = weights.empty() ? 1 : weights[at];
      relevance.visit_links(history[at],
                            [&](std::uint32_t item, float link) { add(item, weight * link); });
    }
  }
  /// A score below zero is lowered too, so that more liking is always better.
  [[nodiscard]] float discounted(std::size_t query, std::uint32_t index, float score) const {
    if (!liking) return score;
    const float chance = liking->chance(askers[query].row, index);
    return score * (score > 0 ? chance : 2 - chance);
  }
  static float reported(std::size_t /*query*/, const float* /*row*/, std::uint32_t /*index*/,
                        float score) {
    return score;
  }
};

}  // namespace swarmlf::detail
