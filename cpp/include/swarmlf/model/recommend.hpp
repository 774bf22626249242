// Recommendations.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "swarmlf/model/queries.hpp"
#include "swarmlf/model/ranking_part.hpp"

namespace swarmlf::detail {

/// By what a user is likely to meet and like, or by the prediction alone.
enum class Order : std::uint8_t { relevance, highest, lowest };

/// Lists hold indices from the model's id tables; `unknown_id` in them is passed over.
struct RankOptions {
  std::size_t n = 10;
  bool skip_rated = true;
  std::optional<std::span<const std::uint32_t>> allowed = {};
  std::span<const std::uint32_t> excluded = {};
  Order by = Order::relevance;

  [[nodiscard]] std::vector<std::uint32_t> candidates(std::uint32_t count) const {
    std::vector<char> is_open(count, allowed ? 0 : 1);
    const auto mark = [&](std::span<const std::uint32_t> indices, char open) {
      for (const std::uint32_t index : indices) {
        if (index < count) is_open[index] = open;
      }
    };
    if (allowed) mark(*allowed, 1);
    mark(excluded, 0);
    std::vector<std::uint32_t> result;
    result.reserve(count);
    for (std::uint32_t index = 0; index < count; ++index) {
      if (is_open[index] != 0) result.push_back(index);
    }
    return result;
  }
};

/// For the ids of `side`. A Ranker has none.
inline std::optional<Liking> liking_of(const Model& model, Side side) {
  if (!model.objective && !model.posterior) return std::nullopt;
  return Liking(model.sides[side].rows, model.transform, model.noise(),
                side == Side::items ? model.transform.mean_scores() : std::vector<float>());
}

/// Items with scales or bounds of their own are in another order by value than by score.
inline Ranking rank_items_by_value(const Model& model, std::span<const Asker> askers,
                                   std::span<const std::uint32_t> candidates, double sign,
                                   std::size_t n, const Workers& workers) {
  Ranking ranking = Ranking::unfilled(askers.size(), n);
  workers.for_each(askers.size(), [&](std::size_t list) {
    std::vector<char> is_skipped(model.sides.items.count());
    for (const std::uint32_t item : askers[list].skipped) is_skipped[item] = 1;
    std::vector<std::tuple<double, double, std::uint32_t>> keyed;
    keyed.reserve(candidates.size());
    for (const std::uint32_t item : candidates) {
      if (is_skipped[item] != 0) continue;
      const float score = askers[list].score(model, Side::items, item);
      keyed.emplace_back(-sign * askers[list].outward(model, Side::items, item, score),
                         -sign * model.transform.of(item).inverse(score), item);
    }
    const std::size_t length = std::min(n, keyed.size());
    std::ranges::partial_sort(keyed, keyed.begin() + static_cast<std::ptrdiff_t>(length));
    for (std::size_t at = 0; at < length; ++at)
      ranking.indices[list * n + at] = std::get<2>(keyed[at]);
  });
  return ranking;
}

/// Ranks the ids of `side`. Predictions that are clipped to one bound go by what they were before.
inline Ranking rank_side(const Model& model, Side side, std::span<const Asker> askers,
                         const RankOptions& options, const Workers& workers) {
  const ConstMatrix& rows = model.sides[side].rows;
  std::vector<std::uint32_t> candidates = options.candidates(model.sides[side].count());
  if (options.by != Order::relevance) {
    require(model.predicts(), "a Ranker predicts no values, so it ranks only by='relevance'");
    const float sign = options.by == Order::highest ? 1 : -1;
    if (side == Side::items && !model.transform.is_uniform()) {
      return rank_items_by_value(model, askers, candidates, sign, options.n, workers);
    }
    const RowQueries queries{.askers = askers, .rows = rows, .sign = sign};
    const auto is_known = [](const Asker& asker) { return asker.standing == Standing::known; };
    if (model.with_entries(side) == model.sides[side].count() &&
        std::ranges::all_of(askers, is_known))
      return top_n(queries, rows, std::move(candidates), options.n, workers);
    return top_n(ShiftedQueries{queries, model, side}, rows, std::move(candidates), options.n,
                 workers);
  }
  const RelevanceQueries queries{.askers = askers,
                                 .relevance = relevance_of(model, side, workers),
                                 .liking = liking_of(model, side)};
  return top_n(queries, queries.relevance.vectors, std::move(candidates), options.n, workers);
}

/// The lists, with predictions for scores. A Ranker has none, and gives its relevance.
inline Ranking recommend_side(const Model& model, Side side, std::span<const Asker> askers,
                              const RankOptions& options, const Workers& workers) {
  Ranking ranking = rank_side(model, side, askers, options, workers);
  if (!model.predicts()) return ranking;
  for_rows({0, askers.size()}, workers, [&](std::size_t list) {
    for (std::size_t at = list * ranking.n; at < (list + 1) * ranking.n; ++at) {
      if (ranking.indices[at] == unknown_id) return;
      ranking.scores[at] = askers[list].predict(model, side, ranking.indices[at]);
    }
  });
  return ranking;
}

inline std::vector<Asker> as_askers(const Model& model, std::span<const std::uint32_t> users,
                                    bool skip_rated) {
  require(model.rated || model.predicts(),
          "this Ranker was saved without who has what, so it knows nothing of its users: give "
          "each one's items to new_user");
  require(model.rated || !skip_rated,
          "this model was saved without who rated what, so it cannot skip rated items: pass "
          "skip_rated=False");
  std::vector<Asker> askers(users.size());
  for (std::size_t at = 0; at < users.size(); ++at) {
    if (model.predicts()) askers[at].row = model.sides.users.row(users[at]);
    askers[at].standing = model.standing(Side::users, users[at]);
    askers[at].shift = model.sides.users.shifts.of(users[at]);
    askers[at].history = history_of(model, users[at]);
    askers[at].features = features_of(model, users[at]);
    if (skip_rated) askers[at].skipped = askers[at].history.indices;
  }
  return askers;
}

inline Ranking recommend(const Model& model, std::span<const std::uint32_t> users,
                         const RankOptions& options = {}, const Workers& workers = {}) {
  const std::vector<Asker> askers = as_askers(model, users, options.skip_rated);
  return recommend_side(model, Side::items, askers, options, workers);
}

struct Recommendation {
  std::string item;
  double score;
};

/// The first list of a ranking of items, by id and without its padding.
inline std::vector<Recommendation> first_list(const Model& model, const Ranking& ranking) {
  std::vector<Recommendation> list;
  for (std::size_t place = 0; place < ranking.n && ranking.indices[place] != unknown_id; ++place) {
    list.push_back({.item = std::string(model.sides.items.ids->text(ranking.indices[place])),
                    .score = ranking.scores[place]});
  }
  return list;
}

/// For one user, by id. The list is shorter than `options.n` where fewer items remain.
inline std::vector<Recommendation> recommend(const Model& model, const Id& user,
                                             const RankOptions& options = {}) {
  const std::uint32_t index = model.sides.users.ids->find(user);
  return first_list(model, recommend(model, std::span(&index, 1), options));
}

}  // namespace swarmlf::detail
