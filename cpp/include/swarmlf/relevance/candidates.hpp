// What streamed_top_n.hpp keeps about the candidates: their order, their lengths and their boosts.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "swarmlf/data/ids.hpp"
#include "swarmlf/linalg/dense.hpp"

namespace swarmlf::detail {

/// A row's length, with room for the rounding of any dot product with it. It is never zero.
inline float length_bound(const float* row, std::size_t width) {
  return 1.001F * std::sqrt(dot(row, row, width)) + 1e-15F;
}

struct Candidates {
  std::vector<std::uint32_t> indices;
  std::vector<float> lengths = {};  ///< beside `indices`; empty where too few queries would gain

  [[nodiscard]] bool may_reach(std::size_t at, float length) const {
    return lengths.empty() || !(lengths[at] < length);
  }

  /// Puts first the candidates that the average query likes, so that lists fill with good ones at
  /// once and few later candidates get in.
  template <class Queries>
  void order_by_promise(const Queries& queries, const ConstMatrix& rows, const Workers& workers) {
    constexpr std::size_t sampled_queries = 256;
    Array<float> row(rows.width);
    Array<float> sum(rows.width, 0.0F);
    for (std::size_t at = 0; at < queries.askers.size();
         at += queries.askers.size() / sampled_queries + 1) {
      queries.fill(at, row.data());
      kernels::active().add_scaled(sum.data(), 1, row.data(), rows.width, sum.data());
    }
    std::vector<std::pair<float, std::uint32_t>> keyed(indices.size());
    for_rows({0, indices.size()}, workers, [&](std::size_t at) {
      const float promise = dot(sum.data(), rows.row(indices[at]), rows.width);
      keyed[at] = {std::isnan(promise) ? 0 : -promise, indices[at]};
    });
    std::sort(keyed.begin(), keyed.end());
    lengths.resize(indices.size());
    for_rows({0, indices.size()}, workers, [&](std::size_t at) {
      indices[at] = keyed[at].second;
      lengths[at] = length_bound(rows.row(indices[at]), rows.width);
    });
  }
};

/// What a block of queries adds to the scores of some candidates: a lane for each query.
class Boosts {
 public:
  Boosts(std::size_t candidates, std::size_t width)
      : slots_(candidates, unknown_id),
        boosted_(candidates),
        values_(Matrix::unset(candidates, width)) {}

  void clear() {
    for (; used_ > 0; --used_) slots_[boosted_[used_ - 1]] = unknown_id;
  }

  void add(std::uint32_t index, std::size_t lane, float boost) {
    if (!has(index)) [[unlikely]] {
      open_slot(index);
    }
    values_.row(slots_[index])[lane] += boost;
  }

  [[nodiscard]] bool has(std::uint32_t index) const { return slots_[index] != unknown_id; }

  /// Writes the candidate's first `count` lanes.
  void copy(std::uint32_t index, std::size_t count, float* out) const {
    if (has(index)) {
      std::copy_n(values_.row(slots_[index]), count, out);
    } else {
      std::fill_n(out, count, 0.0F);
    }
  }

 private:
  void open_slot(std::uint32_t index) {
    std::fill_n(values_.row(used_), values_.width, 0.0F);
    boosted_[used_] = index;
    slots_[index] = used_++;
  }

  Array<std::uint32_t> slots_;
  Array<std::uint32_t> boosted_;
  Matrix values_;  ///< filled from the top, so that the rest is never touched
  std::uint32_t used_ = 0;
};

}  // namespace swarmlf::detail
