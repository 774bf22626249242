// The best candidates for each of many queries, without ever holding queries × candidates.
//
// A candidate's score for query q is `discounted(q, index, its boosts + row(q) · its row)`. A
// `Queries` type, as in model/queries.hpp, says what those are. A discount never raises a score, so
// it is worked out only for the few candidates that would enter a list without it.
//
// There are two ways. They add in the same order, and so give the same bits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "swarmlf/base/scratch.hpp"
#include "swarmlf/relevance/dense_top_n.hpp"
#include "swarmlf/relevance/streamed_top_n.hpp"

namespace swarmlf::detail {

template <class Queries>
Ranking top_n(const Queries& queries, const ConstMatrix& rows, std::vector<std::uint32_t> indices,
              std::size_t n, const Workers& workers) {
  constexpr std::size_t many_queries = 256;  // enough to pay for arranging the candidates
  const std::size_t count = queries.askers.size();
  Ranking ranking = Ranking::unfilled(count, n);
  const auto run = [&](const auto& make) {
    using Way = decltype(make());
    for_each_with_scratch(
        (count + Way::block - 1) / Way::block, workers, make,
        [&](Way& way, std::size_t piece) { way.rank(piece * Way::block, ranking); });
  };
  if constexpr (Queries::has_boosts) {
    constexpr std::size_t small_catalogue = 16384;  // a query's scores still fit the cache
    const bool is_dense = rows.rows() <= std::min(small_catalogue, 2 * indices.size());
    if (count >= many_queries && is_dense && n <= DenseTopN<Queries>::longest_list) {
      const Catalogue catalogue(rows, indices, workers);
      run([&] { return DenseTopN(queries, catalogue, n); });
      return ranking;
    }
  }
  Candidates candidates{.indices = std::move(indices)};
  if (count >= many_queries) candidates.order_by_promise(queries, rows, workers);
  run([&] { return StreamedTopN(queries, rows, candidates, n); });
  return ranking;
}

}  // namespace swarmlf::detail
