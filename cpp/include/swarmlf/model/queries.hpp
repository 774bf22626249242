// The ways in which top_n.hpp scores candidates for those who ask.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "swarmlf/data/transform.hpp"
#include "swarmlf/relevance/relevance.hpp"
#include "swarmlf/relevance/top_n.hpp"

namespace swarmlf::detail {

/// Whoever a list is for.
struct Asker {
  const float* row = nullptr;                   ///< its factors, if the model has any
  std::span<const std::uint32_t> history = {};  ///< its partners
  std::span<const std::uint32_t> skipped = {};
};

/// Scores by sign · (the asker's row · the candidate's).
struct RowQueries {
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
  [[nodiscard]] float reported(const float* row, std::uint32_t index, float /*score*/) const {
    return dot(row, rows.row(index), rows.width);
  }
};

/// The chance that a value is above the mean, from its prediction.
struct Liking {
  ConstMatrix rows;  ///< of the candidates
  Transform transform;
  double noise = 1;  ///< the size of the residuals, as a difference of scores

  [[nodiscard]] float chance(const float* row, std::uint32_t index) const {
    constexpr double certain = 30;  // beyond it the chance would underflow, and lists would tie
    const double prediction = transform.outward(dot(row, rows.row(index), rows.width));
    const double lead = (prediction - transform.mean) / transform.outward_size(noise);
    const double log_odds = std::max(constants::liking_slope * lead, -certain);
    return 1 / (1 + std::exp(static_cast<float>(-log_odds)));
  }
};

/// Scores by how likely the asker is to meet a candidate, times how likely to like it.
struct RelevanceQueries {
  std::span<const Asker> askers;
  const Relevance& relevance;
  std::optional<Liking> liking = {};

  void fill(std::size_t query, float* row) const { relevance.query(askers[query].history, row); }
  template <class Add>
  void visit_boosts(std::size_t query, const Add& add) const {
    for (const std::uint32_t source : askers[query].history) relevance.visit_links(source, add);
  }
  /// A score below zero is lowered too, so that more liking is always better.
  [[nodiscard]] float discounted(std::size_t query, std::uint32_t index, float score) const {
    if (!liking) return score;
    const float chance = liking->chance(askers[query].row, index);
    return score * (score > 0 ? chance : 2 - chance);
  }
  static float reported(const float* /*row*/, std::uint32_t /*index*/, float score) {
    return score;
  }
};

}  // namespace swarmlf::detail
