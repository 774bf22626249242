// A quick model of biases alone. Solvers start from it, and it measures what would otherwise
// need tuning: how far biases should shrink, and how noisy each user is.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>

#include "swarmlf/data/sides.hpp"
#include "swarmlf/data/tiles.hpp"
#include "swarmlf/linalg/dense.hpp"

namespace swarmlf::detail {

struct Baseline {
  Array<float> biases;
  Array<float> noise_ratios;  ///< each user's residual variance over that of all users
  PerSide<double> penalty{5, 5};
  double deviation = 1;  ///< root mean square residual
  double mean_absolute = 1;
};

struct Shrinkage {
  double penalty = 5;  ///< σ²/τ²
  double noise = 0;    ///< σ²
};

/// What makes the rows' residual sums most likely, by MacKay's iteration.
inline Shrinkage likeliest_shrinkage(RowRange rows, std::span<const float> counts,
                                     std::span<const double> sums, double squares, double entries,
                                     double guess) {
  Shrinkage found{guess};
  auto& [penalty, noise] = found;
  for (int round = 0; round < 8; ++round) {
    double explained = 0;
    double bias_squares = 0;
    double determined = 0;
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const double inverse = 1 / (counts[row] + penalty);
      const double bias = sums[row] * inverse;
      explained += sums[row] * bias;
      bias_squares += bias * bias;
      determined += counts[row] * inverse;
    }
    noise = std::max(0.0, squares - explained) / entries;
    penalty = std::clamp(noise * determined / std::max(bias_squares, 1e-30), 1e-6, 1e3);
  }
  return found;
}

inline Baseline fit_baseline(const Tiles& tiles, const PerSide<RowRange>& rows,
                             std::span<const float> counts, bool with_biases,
                             const Workers& workers) {
  Baseline baseline{Array<float>(counts.size(), 0.0F), Array<float>(counts.size(), 1.0F)};
  float* const biases = baseline.biases.data();
  const auto entries = static_cast<double>(tiles.of(Part::training).size());
  struct Terms {
    double for_row;
    double for_total;
  };
  Array<double> sums(counts.size());
  const auto sum_residuals = [&](Side side, const auto& terms) {
    std::fill(sums.begin(), sums.end(), 0.0);
    return tiles.sum(Part::training, workers, [&](std::span<const Entry> tile) {
      double total = 0;
      for (const Entry& entry : tile) {
        const double residual = entry.value - biases[entry.user] - biases[entry.item];
        const auto [for_row, for_total] = terms(residual);
        sums[row_of(entry, side)] += for_row;
        total += for_total;
      }
      return total;
    });
  };

  // Three passes settle noisy data. Where biases explain nearly everything it takes more.
  PerSide<double> noises{1e300, 1e300};
  bool gaining = with_biases;
  for (int pass = 0; gaining && pass < 100; ++pass) {
    const Side side = pass % 2 == 0 ? Side::items : Side::users;
    std::fill(biases + rows[side].begin, biases + rows[side].end, 0.0F);
    const double squares = sum_residuals(side, [](double e) { return Terms{e, e * e}; });
    const Shrinkage found =
        likeliest_shrinkage(rows[side], counts, sums, squares, entries, baseline.penalty[side]);
    baseline.penalty[side] = found.penalty;
    gaining = found.noise < 0.9 * noises[side];
    noises[side] = found.noise;
    for (std::size_t row = rows[side].begin; row < rows[side].end; ++row) {
      biases[row] = static_cast<float>(sums[row] / (counts[row] + baseline.penalty[side]));
    }
  }

  constexpr double typical_entries = 10;  // a user's variance starts from this many of the average
  baseline.mean_absolute =
      sum_residuals(Side::users, [](double e) { return Terms{e * e, std::abs(e)}; }) / entries;
  const double variance = std::max(std::accumulate(sums.begin(), sums.end(), 0.0) / entries, 1e-12);
  baseline.deviation = std::sqrt(variance);
  for (std::size_t user = rows.users.begin; user < rows.users.end; ++user) {
    const double ratio =
        (sums[user] / variance + typical_entries) / (counts[user] + typical_entries);
    baseline.noise_ratios[user] = static_cast<float>(std::clamp(ratio, 0.1, 10.0));
  }
  return baseline;
}

}  // namespace swarmlf::detail
