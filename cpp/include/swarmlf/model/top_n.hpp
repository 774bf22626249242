// The best candidates for each of many query rows, without ever holding queries × candidates.
//
// Up to 64 queries lie across the vector lanes and candidates stream past them, so candidates need
// no copy, and one comparison tells which queries' lists a candidate enters.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/data/ids.hpp"
#include "swarmlf/linalg/dense.hpp"

namespace swarmlf::detail {

/// A row of `n` for each query, best first. A short row ends in `unknown_id` and NaN.
struct Ranking {
  std::size_t n = 0;
  Array<std::uint32_t> indices;
  Array<double> scores;
};

struct Query {
  const float* row = nullptr;
  std::span<const std::uint32_t> skipped;
};

class TopN {
 public:
  static constexpr std::size_t block = 64;

  TopN(const ConstMatrix& rows, std::span<const std::uint32_t> candidates, std::size_t n)
      : rows_(rows),
        candidates_(candidates),
        n_(std::min(n, candidates.size())),
        skipped_(rows.rows(), 0),
        lanes_(rows.width * block),
        lists_(block * n_) {}

  /// Ranks for `queries`, at most `block` of them, into the rows of `ranking` from `first`.
  void rank(std::span<const Query> queries, std::size_t first, Ranking& ranking) {
    const std::size_t width = (queries.size() + lanes - 1) / lanes * lanes;
    std::fill(lanes_.begin(), lanes_.end(), 0.0F);
    thresholds_.fill(infinity);
    sizes_.fill(0);
    for (std::size_t lane = 0; lane < queries.size(); ++lane) {
      for (std::size_t k = 0; k < rows_.width; ++k) lanes_[k * width + lane] = queries[lane].row[k];
      for (const std::uint32_t index : queries[lane].skipped)
        skipped_[index] |= std::uint64_t{1} << lane;
      thresholds_[lane] = -infinity;
    }
    for (std::size_t begin = 0; begin < candidates_.size() && n_ > 0; begin += run) {
      offer(candidates_.subspan(begin, std::min(run, candidates_.size() - begin)), width);
    }
    for (std::size_t lane = 0; lane < queries.size(); ++lane) {
      for (const std::uint32_t index : queries[lane].skipped) skipped_[index] = 0;
      report(queries[lane], lane, first + lane, ranking);
    }
  }

 private:
  static constexpr std::size_t run = 24;
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  struct Scored {
    float score;
    std::uint32_t index;

    /// Better comes first, and of equals the earlier id.
    bool operator<(const Scored& rival) const {
      return score > rival.score || (score == rival.score && index < rival.index);
    }
  };

  void offer(std::span<const std::uint32_t> some, std::size_t width) {
    alignas(64) std::array<float, run * block> scores;  // NOLINT(*-member-init)
    std::array<std::uint64_t, run> masks;               // NOLINT(*-member-init)
    kernels::active().multiply({.left = rows_.row(0),
                                .picked = some.data(),
                                .row_stride = rows_.width,
                                .rows = some.size(),
                                .depth = rows_.width,
                                .right = lanes_.data(),
                                .width = width,
                                .product = scores.data()});
    kernels::active().exceed(scores.data(), some.size(), width, thresholds_.data(), masks.data());
    for (std::size_t at = 0; at < some.size(); ++at) {
      if (masks[at] == 0) continue;
      for (std::uint64_t mask = masks[at] & ~skipped_[some[at]]; mask != 0; mask &= mask - 1) {
        const auto lane = static_cast<std::size_t>(std::countr_zero(mask));
        admit(lane, {scores[at * width + lane], some[at]});
      }
    }
  }

  /// Each list is a heap with its worst on top.
  void admit(std::size_t lane, Scored entrant) {
    if (!(entrant.score > thresholds_[lane])) return;
    Scored* list = lists_.data() + lane * n_;
    if (sizes_[lane] < n_) {
      list[sizes_[lane]++] = entrant;
      if (sizes_[lane] < n_) return;
      std::make_heap(list, list + n_);
    } else {
      std::pop_heap(list, list + n_);
      list[n_ - 1] = entrant;
      std::push_heap(list, list + n_);
    }
    thresholds_[lane] = list[0].score;
  }

  /// Scores again as `predict` does, which adds in another order, so that the two agree exactly.
  void report(const Query& query, std::size_t lane, std::size_t row, Ranking& ranking) {
    const std::span<Scored> list(lists_.data() + lane * n_, sizes_[lane]);
    for (Scored& kept : list) kept.score = dot(query.row, rows_.row(kept.index), rows_.width);
    std::sort(list.begin(), list.end());
    for (std::size_t place = 0; place < ranking.n; ++place) {
      const bool filled = place < list.size();
      ranking.indices[row * ranking.n + place] = filled ? list[place].index : unknown_id;
      ranking.scores[row * ranking.n + place] =
          filled ? list[place].score : std::numeric_limits<double>::quiet_NaN();
    }
  }

  const ConstMatrix& rows_;
  std::span<const std::uint32_t> candidates_;
  std::size_t n_;
  Array<std::uint64_t> skipped_;  ///< for each candidate, a bit for each query that skips it
  Array<float> lanes_;            ///< the queries, transposed
  Array<Scored> lists_;
  std::array<float, block> thresholds_{};
  std::array<std::size_t, block> sizes_{};
};

/// Puts first the candidates that the average query likes, so that lists fill with good ones at
/// once and few later candidates get in.
inline void order_by_promise(std::span<const Query> queries, const ConstMatrix& rows,
                             std::vector<std::uint32_t>& candidates) {
  Array<float> sum(rows.width, 0.0F);
  for (std::size_t at = 0; at < queries.size(); at += queries.size() / 256 + 1) {
    kernels::active().add_scaled(sum.data(), 1, queries[at].row, rows.width, sum.data());
  }
  std::vector<std::pair<float, std::uint32_t>> keyed;
  keyed.reserve(candidates.size());
  for (const std::uint32_t index : candidates) {
    const float promise = dot(sum.data(), rows.row(index), rows.width);
    keyed.emplace_back(std::isnan(promise) ? 0 : -promise, index);
  }
  std::sort(keyed.begin(), keyed.end());
  for (std::size_t at = 0; at < keyed.size(); ++at) candidates[at] = keyed[at].second;
}

inline Ranking top_n(std::span<const Query> queries, const ConstMatrix& rows,
                     std::vector<std::uint32_t> candidates, std::size_t n, const Workers& workers) {
  require(n > 0 && n <= max_ids, "n must be from 1 to 2,147,483,646");
  require_memory(static_cast<double>(queries.size()) * static_cast<double>(n) * 24,
                 "lists of that length");
  if (queries.size() >= 8 * TopN::block) order_by_promise(queries, rows, candidates);
  Ranking ranking{n, Array<std::uint32_t>(queries.size() * n), Array<double>(queries.size() * n)};
  // A task is a few blocks, to spread the cost of its buffers, unless one block is long already.
  const std::size_t grain = TopN::block * (candidates.size() < 100000 ? 4 : 1);
  workers.for_ranges(queries.size(), grain, [&](std::size_t begin, std::size_t end) {
    TopN ranker(rows, candidates, n);
    for (; begin < end; begin += TopN::block) {
      ranker.rank(queries.subspan(begin, std::min(TopN::block, end - begin)), begin, ranking);
    }
  });
  return ranking;
}

}  // namespace swarmlf::detail
