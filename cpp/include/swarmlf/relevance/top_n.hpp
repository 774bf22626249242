// The best candidates for each of many queries, without ever holding queries × candidates.
//
// Up to 64 queries lie across the vector lanes and candidates stream past them, so candidates need
// no copy, and one comparison tells which queries' lists a candidate enters.
//
// A candidate's score for query q is `discounted(q, index, row(q) · its row + its boosts)`. A
// `Queries` type, as in model/queries.hpp, says what those are. A discount never raises a
// score, so it is worked out only for the few candidates that would enter a list without it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/base/scratch.hpp"
#include "swarmlf/relevance/candidates.hpp"

namespace swarmlf::detail {

/// A row of `n` for each query, best first. A short row ends in `unknown_id` and NaN.
struct Ranking {
  std::size_t n = 0;
  Array<std::uint32_t> indices;
  Array<double> scores;

  static Ranking unfilled(std::size_t lists, std::size_t n) {
    require(n > 0 && n <= max_ids, "n must be from 1 to 2,147,483,646");
    require_memory(static_cast<double>(lists) * static_cast<double>(n) * 24,
                   "lists of that length");
    return {.n = n,
            .indices = Array<std::uint32_t>(lists * n, unknown_id),
            .scores = Array<double>(lists * n, std::numeric_limits<double>::quiet_NaN())};
  }
};

template <class Queries>
class TopN {
 public:
  static constexpr std::size_t block = 64;

  TopN(const Queries& queries, const ConstMatrix& rows, const Candidates& candidates, std::size_t n)
      : queries_(queries),
        rows_(rows),
        candidates_(candidates),
        n_(std::min(n, candidates.indices.size())),
        skipped_(rows.rows(), 0),
        query_rows_(Matrix::unset(block, rows.width)),
        lanes_(rows.width * block),
        boosts_(rows.rows(), width_for(std::min(block, queries.askers.size()))),
        lists_(std::min(block, queries.askers.size()) * n_) {}

  /// Ranks for the block of queries that starts at `first`, into the same rows of `ranking`.
  void rank(std::size_t first, Ranking& ranking) {
    first_ = first;
    count_ = std::min(block, queries_.askers.size() - first);
    width_ = width_for(count_);
    load_queries();
    std::array<std::uint32_t, run> some{};
    for (std::size_t next = 0; next < candidates_.indices.size() && n_ > 0;) {
      offer(std::span(some).first(pick(next, some)));
    }
    for (std::size_t lane = 0; lane < count_; ++lane) {
      for (const std::uint32_t index : queries_.askers[first + lane].skipped) skipped_[index] = 0;
      report(lane, ranking);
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

  static std::size_t width_for(std::size_t count) { return (count + lanes - 1) / lanes * lanes; }

  void load_queries() {
    std::fill(lanes_.begin(), lanes_.end(), 0.0F);
    thresholds_.fill(infinity);
    sizes_.fill(0);
    boosts_.clear();
    for (std::size_t lane = 0; lane < count_; ++lane) {
      float* row = query_rows_.row(lane);
      queries_.fill(first_ + lane, row);
      for (std::size_t k = 0; k < rows_.width; ++k) lanes_[k * width_ + lane] = row[k];
      inverse_lengths_[lane] = 1 / length_bound(row, rows_.width);
      for (const std::uint32_t index : queries_.askers[first_ + lane].skipped) {
        skipped_[index] |= std::uint64_t{1} << lane;
      }
      queries_.visit_boosts(first_ + lane, [&](std::uint32_t index, float boost) {
        boosts_.add(index, lane, boost);
      });
      thresholds_[lane] = -infinity;
    }
  }

  /// Takes the next candidates that could enter a list. By Cauchy-Schwarz, a row that is too short
  /// cannot, and in a large catalogue nearly all are.
  std::size_t pick(std::size_t& next, std::array<std::uint32_t, run>& some) const {
    float needed = infinity;
    for (std::size_t lane = 0; lane < count_; ++lane) {
      needed = std::min(needed, thresholds_[lane] * inverse_lengths_[lane]);
    }
    std::size_t count = 0;
    for (; next < candidates_.indices.size() && count < run; ++next) {
      const std::uint32_t index = candidates_.indices[next];
      if (candidates_.may_reach(next, needed) || boosts_.has(index)) some[count++] = index;
    }
    return count;
  }

  void offer(std::span<const std::uint32_t> some) {
    alignas(64) std::array<float, run * block> scores;  // NOLINT(*-member-init)
    std::array<std::uint64_t, run> masks;               // NOLINT(*-member-init)
    const kernels::Table& kernel = kernels::active();
    kernel.multiply({.left = rows_.row(0),
                     .picked = some.data(),
                     .row_stride = rows_.width,
                     .rows = some.size(),
                     .depth = rows_.width,
                     .right = lanes_.data(),
                     .width = width_,
                     .product = scores.data()});
    for (std::size_t at = 0; at < some.size(); ++at) {
      float* own = &scores[at * width_];
      if (boosts_.has(some[at])) kernel.add_scaled(own, 1, boosts_.of(some[at]), width_, own);
    }
    kernel.exceed(scores.data(), some.size(), width_, thresholds_.data(), masks.data());
    for (std::size_t at = 0; at < some.size(); ++at) {
      if (masks[at] == 0) continue;
      for (std::uint64_t mask = masks[at] & ~skipped_[some[at]]; mask != 0; mask &= mask - 1) {
        const auto lane = static_cast<std::size_t>(std::countr_zero(mask));
        admit(lane,
              {queries_.discounted(first_ + lane, some[at], scores[at * width_ + lane]), some[at]});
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

  void report(std::size_t lane, Ranking& ranking) {
    const std::span<Scored> list(lists_.data() + lane * n_, sizes_[lane]);
    for (Scored& kept : list) {
      kept.score = queries_.reported(query_rows_.row(lane), kept.index, kept.score);
    }
    std::sort(list.begin(), list.end());
    const std::size_t start = (first_ + lane) * ranking.n;
    for (std::size_t place = 0; place < list.size(); ++place) {
      ranking.indices[start + place] = list[place].index;
      ranking.scores[start + place] = list[place].score;
    }
  }

  const Queries& queries_;
  const ConstMatrix& rows_;
  const Candidates& candidates_;
  std::size_t n_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t width_ = 0;         ///< `count_`, rounded up to whole packs
  Array<std::uint64_t> skipped_;  ///< for each candidate, a bit for each query that skips it
  Matrix query_rows_;
  Array<float> lanes_;  ///< the queries' rows, transposed
  Boosts boosts_;
  Array<Scored> lists_;
  std::array<float, block> thresholds_{};
  std::array<float, block> inverse_lengths_{};
  std::array<std::size_t, block> sizes_{};
};

template <class Queries>
Ranking top_n(const Queries& queries, const ConstMatrix& rows, std::vector<std::uint32_t> indices,
              std::size_t n, const Workers& workers) {
  Ranking ranking = Ranking::unfilled(queries.askers.size(), n);
  constexpr std::size_t block = TopN<Queries>::block;
  Candidates candidates{.indices = std::move(indices)};
  if (queries.askers.size() >= 8 * block) candidates.order_by_promise(queries, rows, workers);
  for_each_with_scratch(
      (queries.askers.size() + block - 1) / block, workers,
      [&] { return TopN(queries, rows, candidates, n); },
      [&](TopN<Queries>& ranker, std::size_t piece) { ranker.rank(piece * block, ranking); });
  return ranking;
}

}  // namespace swarmlf::detail
