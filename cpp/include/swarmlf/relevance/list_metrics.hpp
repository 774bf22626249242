// How good ranked lists are, given the items that each should have held.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/data/ratings.hpp"
#include "swarmlf/relevance/shortlist.hpp"

namespace swarmlf::detail {

/// A user and an item.
using Pair = std::pair<std::uint32_t, std::uint32_t>;

/// Some users, and a sorted row of relevant items for each.
struct WantedItems {
  Array<const std::uint32_t> users;
  Pattern items;

  static WantedItems of(std::span<const Pair> sorted) {
    std::vector<std::uint32_t> users;
    std::vector<std::uint64_t> starts;
    Array<std::uint32_t> items(sorted.size());
    for (std::size_t at = 0; at < sorted.size(); ++at) {
      items[at] = sorted[at].second;
      if (!users.empty() && users.back() == sorted[at].first) continue;
      users.push_back(sorted[at].first);
      starts.push_back(at);
    }
    starts.push_back(sorted.size());
    return {.users = Array<std::uint32_t>::copy_of(users),
            .items = {.starts = Array<std::uint64_t>::copy_of(starts), .items = items}};
  }
};

/// Means over lists of length n, each with r relevant items, of which it holds h.
struct ListMetrics {
  double ndcg = 0;       ///< Σ 1 / log₂(1 + place) over the hits, as a share of the most possible
  double recall = 0;     ///< h / r
  double precision = 0;  ///< h / n
  double map = 0;        ///< Σ (hits so far / place) over the hits, divided by min(n, r)
  double hit_rate = 0;   ///< whether h > 0
  double coverage = 0;   ///< no mean: the share of all items that are in any list
};

/// Adds one list's share to `sums`. `relevant` is sorted, and may hold `unknown_id`.
inline void add_list(std::span<const std::uint32_t> list, std::span<const std::uint32_t> relevant,
                     std::span<const double> discounts, ListMetrics& sums) {
  double hits = 0;
  double gain = 0;
  double precisions = 0;
  for (std::size_t place = 0; place < list.size() && list[place] != unknown_id; ++place) {
    if (!std::binary_search(relevant.begin(), relevant.end(), list[place])) continue;
    hits += 1;
    gain += discounts[place];
    precisions += hits / static_cast<double>(place + 1);
  }
  const auto ideal = discounts.first(std::min(list.size(), relevant.size()));
  sums.ndcg += gain / std::accumulate(ideal.begin(), ideal.end(), 0.0);
  sums.recall += hits / static_cast<double>(relevant.size());
  sums.precision += hits / static_cast<double>(list.size());
  sums.map += precisions / static_cast<double>(ideal.size());
  sums.hit_rate += hits > 0 ? 1 : 0;
}

/// `relevant` has a sorted row, not empty, for each list.
inline ListMetrics list_metrics(const Ranking& lists, const Pattern& relevant, std::size_t items) {
  std::vector<double> discounts(lists.n);
  for (std::size_t place = 0; place < lists.n; ++place) {
    discounts[place] = 1 / std::log2(static_cast<double>(place + 2));
  }
  const std::size_t count = relevant.starts.size() - 1;
  ListMetrics result;
  for (std::size_t row = 0; row < count; ++row) {
    add_list({&lists.indices[row * lists.n], lists.n}, relevant.of(row), discounts, result);
  }
  for (double* sum :
       {&result.ndcg, &result.recall, &result.precision, &result.map, &result.hit_rate}) {
    *sum /= static_cast<double>(count);
  }
  std::vector<bool> is_offered(items);
  for (const std::uint32_t item : lists.indices) {
    if (item != unknown_id) is_offered[item] = true;
  }
  const auto offered = std::count(is_offered.begin(), is_offered.end(), true);
  result.coverage = static_cast<double>(offered) / static_cast<double>(items);
  return result;
}

}  // namespace swarmlf::detail
