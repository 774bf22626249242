// The fitted pattern prior. A row with the partners P has the features and the centre
//
//   f = [1, standardised log |P|, Σ_P embedding / ‖Σ_P embedding‖],    c = Bᵀf.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "swarmlf/base/constants.hpp"
#include "swarmlf/data/sides.hpp"
#include "swarmlf/linalg/dense.hpp"

namespace swarmlf::detail {

/// The constant and log n. Embeddings are zero in these lanes.
inline constexpr std::size_t plain_features = 2;

struct LogCounts {
  double mean = 0;
  double deviation = 1;

  static LogCounts of(std::span<const float> counts) {
    double sum = 0;
    double squares = 0;
    for (const float count : counts) {
      const double log = std::log(std::max(count, 1.0F));
      sum += log;
      squares += log * log;
    }
    const auto size = static_cast<double>(counts.size());
    const double variance = squares / size - sum * sum / (size * size);
    return {sum / size, std::sqrt(std::max(variance, constants::least_log_count_variance))};
  }
};

/// Turns a sum of embeddings into features, in place.
inline void finish_features(float* row, std::size_t width, float count, LogCounts logs) {
  const double log_count = (std::log(std::max(count, 1.0F)) - logs.mean) / logs.deviation;
  normalise(row, width);
  row[0] = 1;
  row[1] = static_cast<float>(std::max(constants::least_log_count, log_count));
}

struct PatternPrior {
  PerSide<ConstMatrix> embeddings;  ///< what each id adds to its partners' features
  PerSide<ConstMatrix> maps;        ///< B, with a row for each feature
  PerSide<LogCounts> log_counts;

  void centre(Side side, std::span<const std::uint32_t> partners, float* row) const {
    const ConstMatrix& theirs = embeddings[other(side)];
    Array<float> features(theirs.width, 0.0F);
    for (const std::uint32_t partner : partners) {
      kernels::active().add_scaled(features.data(), 1, theirs.row(partner), theirs.width,
                                   features.data());
    }
    finish_features(features.data(), theirs.width, static_cast<float>(partners.size()),
                    log_counts[side]);
    kernels::active().multiply({.left = features.data(),
                                .row_stride = theirs.width,
                                .rows = 1,
                                .depth = theirs.width,
                                .right = maps[side].row(0),
                                .width = maps[side].width,
                                .product = row});
  }
};

template <class Archive>
void transfer(const Fields<Archive>& field, LogCounts& logs) {
  auto& [mean, deviation] = logs;
  field("log_mean", mean);
  field("log_deviation", deviation);
}

template <class Archive>
void transfer(const Fields<Archive>& field, PatternPrior& prior) {
  auto& [embeddings, maps, log_counts] = prior;
  for (const Side side : both_sides) {
    const Fields<Archive> own{field.archive, name_of(side) + ".prior."};
    own("embeddings", embeddings[side]);
    own("map", maps[side]);
    transfer(own, log_counts[side]);
  }
}

}  // namespace swarmlf::detail
