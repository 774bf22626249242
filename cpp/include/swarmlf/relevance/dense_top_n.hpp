// Top-N for many queries over a small catalogue. All of one query's scores lie side by side in the
// cache, where boosts are cheap to add, and where the best can be discounted first.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/linalg/dense.hpp"
#include "swarmlf/relevance/shortlist.hpp"

namespace swarmlf::detail {

/// The candidates' rows as columns.
struct Catalogue {
  static constexpr std::size_t stretch = 64;  ///< the scores that one mask covers

  Matrix columns;
  Array<float> start;  ///< 0 for a candidate, and `no_score` for any other column

  Catalogue(const ConstMatrix& rows, std::span<const std::uint32_t> candidates,
            const Workers& workers) {
    // With an odd number of stretches, the cells of a column fall in different sets of the cache.
    const std::size_t width = ((rows.rows() / stretch + 1) | 1U) * stretch;
    columns = Matrix::zeros(rows.width, width);
    start = Array<float>(width, no_score);
    for_rows({0, candidates.size()}, workers, [&](std::size_t at) {
      const std::uint32_t index = candidates[at];
      start[index] = 0;
      for (std::size_t k = 0; k < rows.width; ++k) columns.row(k)[index] = rows.row(index)[k];
    });
  }
};

template <class Queries>
class DenseTopN {
 public:
  static constexpr std::size_t block = 36;
  static constexpr std::size_t longest_list = Catalogue::stretch * 2 / 3;  ///< see `high_score`

  DenseTopN(const Queries& queries, const Catalogue& catalogue, std::size_t n)
      : queries_(queries),
        catalogue_(catalogue),
        first_choices_(n + n / 2),
        query_rows_(Matrix::unset(block, catalogue.columns.rows())),
        scores_(Matrix::unset(block, catalogue.columns.width)),
        masks_(scores_.width / stretch),
        list_(n) {}

  /// Ranks for the block of queries that starts at `first`, into the same rows of `ranking`.
  void rank(std::size_t first, Ranking& ranking) {
    const std::size_t count = std::min(block, queries_.askers.size() - first);
    for (std::size_t at = 0; at < count; ++at)
      load(first + at, query_rows_.row(at), scores_.row(at));
    kernels::active().multiply({.left = query_rows_.row(0),
                                .row_stride = query_rows_.width,
                                .rows = count,
                                .depth = query_rows_.width,
                                .right = catalogue_.columns.row(0),
                                .width = scores_.width,
                                .product = scores_.row(0),
                                .accumulate = true});
    for (std::size_t at = 0; at < count; ++at) {
      float* scores = scores_.row(at);
      offer(first + at, scores, Shortlist::just_below(high_score(scores)));
      offer(first + at, scores, list_.threshold());
      list_.report(queries_, first + at, query_rows_.row(at), ranking);
    }
  }

 private:
  static constexpr std::size_t stretch = Catalogue::stretch;

  void load(std::size_t query, float* row, float* scores) const {
    queries_.fill(query, row);
    std::copy(catalogue_.start.begin(), catalogue_.start.end(), scores);
    queries_.visit_boosts(query,
                          [scores](std::uint32_t index, float boost) { scores[index] += boost; });
    for (const std::uint32_t index : queries_.askers[query].skipped) scores[index] = no_score;
  }

  /// One that a few more than n scores reach: each place in a stretch has a highest score, and this
  /// is among the highest of those.
  [[nodiscard]] float high_score(const float* scores) const {
    std::array<float, stretch> highest;  // NOLINT(*-member-init)
    kernels::active().column_maxima(scores, masks_.size(), stretch, highest.data());
    const auto chosen = highest.begin() + (first_choices_ - 1);
    std::nth_element(highest.begin(), chosen, highest.end(), std::greater());
    return *chosen;
  }

  /// Offers the list every score above `least`, and strikes those out.
  void offer(std::size_t query, float* scores, float least) {
    std::array<float, stretch> limits;  // NOLINT(*-member-init)
    limits.fill(least);
    kernels::active().exceed(scores, masks_.size(), stretch, limits.data(), masks_.data());
    found_.clear();
    for (std::size_t part = 0; part < masks_.size(); ++part) {
      for (std::uint64_t mask = masks_[part]; mask != 0; mask &= mask - 1) {
        found_.push_back(static_cast<std::uint32_t>(part * stretch + std::countr_zero(mask)));
      }
    }
    // Discounts are slow, and overlap only where no branch waits for them.
    for (const std::uint32_t index : found_) {
      scores[index] = queries_.discounted(query, index, scores[index]);
    }
    for (const std::uint32_t index : found_) {
      list_.admit(std::exchange(scores[index], no_score), index);
    }
  }

  const Queries& queries_;
  const Catalogue& catalogue_;
  std::size_t first_choices_;
  Matrix query_rows_;
  Matrix scores_;
  std::vector<std::uint64_t> masks_;
  std::vector<std::uint32_t> found_;
  Shortlist list_;
};

}  // namespace swarmlf::detail
