// Recommendations and nearest neighbours.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "swarmlf/model/model.hpp"
#include "swarmlf/model/top_n.hpp"

namespace swarmlf::detail {

/// Lists hold indices from the model's id tables; `unknown_id` in them is passed over.
struct RankOptions {
  std::size_t n = 10;
  bool skip_rated = true;
  std::optional<std::span<const std::uint32_t>> allowed = {};
  std::span<const std::uint32_t> excluded = {};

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

/// Ranks the ids of `side` on unclipped scores, and reports their predictions.
inline Ranking rank_predictions(const Model& model, Side side, std::span<const Query> queries,
                                const RankOptions& options, const Workers& workers) {
  Ranking ranking = top_n(queries, model.sides[side].rows,
                          options.candidates(model.sides[side].count()), options.n, workers);
  for (double& score : ranking.scores) score = model.transform.outward(score);
  return ranking;
}

inline Ranking recommend(const Model& model, std::span<const std::uint32_t> users,
                         const RankOptions& options = {}, const Workers& workers = {}) {
  require(!options.skip_rated || model.rated,
          "this model was saved without who rated what, so it cannot skip rated items: pass "
          "skip_rated=False");
  std::vector<Query> queries(users.size());
  for (std::size_t at = 0; at < users.size(); ++at) {
    queries[at].row = model.sides.users.row(users[at]);
    if (options.skip_rated && users[at] < model.sides.users.count())
      queries[at].skipped = model.rated->of(users[at]);
  }
  return rank_predictions(model, Side::items, queries, options, workers);
}

struct Recommendation {
  std::string item;
  double score;
};

/// For one user, by id. The list is shorter than `options.n` where fewer items remain.
inline std::vector<Recommendation> recommend(const Model& model, const Id& user,
                                             const RankOptions& options = {}) {
  const std::uint32_t index = model.sides.users.ids->find(user);
  const Ranking ranking = recommend(model, std::span(&index, 1), options);
  std::vector<Recommendation> list;
  for (std::size_t place = 0; place < ranking.n && ranking.indices[place] != unknown_id; ++place) {
    list.push_back(
        {std::string(model.sides.items.ids->text(ranking.indices[place])), ranking.scores[place]});
  }
  return list;
}

/// The nearest ids of the same side by the cosine of their `Model::factors`, leaving out the query
/// itself.
inline Ranking similar(const Model& model, Side side, std::span<const std::uint32_t> indices,
                       const RankOptions& options = {}, const Workers& workers = {}) {
  const ModelSide& own = model.sides[side];
  Matrix directions = Matrix::unset(own.count(), own.rows.width);
  for_rows({0, own.count()}, workers, [&](std::size_t index) {
    float* row = directions.row(index);
    std::copy_n(own.rows.row(index), directions.width, row);
    const auto gain = static_cast<float>(Layout::gain_factor(side, row));
    std::fill_n(row, model.layout.first_factor(), 0.0F);
    if (model.layout.gain) row[1] = gain;
    normalise(row, directions.width);
  });
  std::vector<Query> queries(indices.size());
  for (std::size_t at = 0; at < indices.size(); ++at) {
    require(indices[at] < own.count(), "an unknown id has no similar ones");
    queries[at] = {directions.row(indices[at]), indices.subspan(at, 1)};
  }
  return top_n(queries, directions, options.candidates(own.count()), options.n, workers);
}

}  // namespace swarmlf::detail
