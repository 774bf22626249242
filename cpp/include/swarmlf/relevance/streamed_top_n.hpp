// Top-N for plain products, few queries or a large catalogue. Up to 64 queries lie across the
// vector lanes and candidates stream past them, so candidates need no copy, and one comparison
// tells which queries' lists a candidate enters.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "swarmlf/relevance/candidates.hpp"
#include "swarmlf/relevance/shortlist.hpp"

namespace swarmlf::detail {

template <class Queries>
class StreamedTopN {
 public:
  static constexpr std::size_t block = 64;

  StreamedTopN(const Queries& queries, const ConstMatrix& rows, const Candidates& candidates,
               std::size_t n)
      : queries_(queries),
        rows_(rows),
        candidates_(candidates),
        skipped_(rows.rows(), 0),
        query_rows_(Matrix::unset(block, rows.width)),
        lanes_(rows.width * block),
        boosts_(rows.rows(), width_for(std::min(block, queries.askers.size()))),
        lists_(std::min(block, queries.askers.size()), Shortlist(n)) {}

  /// Ranks for the block of queries that starts at `first`, into the same rows of `ranking`.
  void rank(std::size_t first, Ranking& ranking) {
    first_ = first;
    count_ = std::min(block, queries_.askers.size() - first);
    width_ = width_for(count_);
    load_queries();
    std::array<std::uint32_t, run> some{};
    for (std::size_t next = 0; next < candidates_.indices.size();) {
      offer(std::span(some).first(pick(next, some)));
    }
    for (std::size_t lane = 0; lane < count_; ++lane) {
      for (const std::uint32_t index : queries_.askers[first + lane].skipped) skipped_[index] = 0;
      lists_[lane].report(queries_, first + lane, query_rows_.row(lane), ranking);
    }
  }

 private:
  static constexpr std::size_t run = 24;
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  static std::size_t width_for(std::size_t count) { return (count + lanes - 1) / lanes * lanes; }

  void load_queries() {
    std::fill(lanes_.begin(), lanes_.end(), 0.0F);
    thresholds_.fill(infinity);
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
      thresholds_[lane] = no_score;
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
    for (std::size_t at = 0; Queries::has_boosts && at < some.size(); ++at) {
      boosts_.copy(some[at], width_, &scores[at * width_]);
    }
    kernel.multiply({.left = rows_.row(0),
                     .picked = some.data(),
                     .row_stride = rows_.width,
                     .rows = some.size(),
                     .depth = rows_.width,
                     .right = lanes_.data(),
                     .width = width_,
                     .product = scores.data(),
                     .accumulate = Queries::has_boosts});
    kernel.exceed(scores.data(), some.size(), width_, thresholds_.data(), masks.data());
    for (std::size_t at = 0; at < some.size(); ++at) {
      if (masks[at] == 0) continue;
      for (std::uint64_t mask = masks[at] & ~skipped_[some[at]]; mask != 0; mask &= mask - 1) {
        const auto lane = static_cast<std::size_t>(std::countr_zero(mask));
        const float score =
            queries_.discounted(first_ + lane, some[at], scores[at * width_ + lane]);
        lists_[lane].admit(score, some[at]);
        thresholds_[lane] = lists_[lane].threshold();
      }
    }
  }

  const Queries& queries_;
  const ConstMatrix& rows_;
  const Candidates& candidates_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t width_ = 0;         ///< `count_`, rounded up to whole packs
  Array<std::uint64_t> skipped_;  ///< for each candidate, a bit for each query that skips it
  Matrix query_rows_;
  Array<float> lanes_;  ///< the queries' rows, transposed
  Boosts boosts_;
  std::vector<Shortlist> lists_;
  std::array<float, block> thresholds_{};
  std::array<float, block> inverse_lengths_{};
};

}  // namespace swarmlf::detail
