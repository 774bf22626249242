// How noisy each row is. An entry's noise has the precision τ a c, where the levels a of its user
// and c of its item have the prior Gamma(k, k).
//
// Where noise goes with the values themselves, weights of a·c would pull a row towards its quiet
// entries. So rows are fitted under the weights τ′ (a c)^γ, where the weighting γ is from 0 to 1.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "swarmlf/base/distributions.hpp"
#include "swarmlf/base/sampler_constants.hpp"
#include "swarmlf/base/workers.hpp"
#include "swarmlf/data/sides.hpp"

namespace swarmlf::detail {

/// Sums over the rows of one side, with their residuals e.
struct NoiseSums {
  double entries = 0;
  double levelled = 0;  ///< Σ a c e²
  double weighted = 0;  ///< Σ (a c)^γ e²
  double excess = 0;    ///< Σ w · a row's estimate of the variance of 1/a
  double evidence = 0;  ///< Σ w

  void add(const NoiseSums& part) {
    entries += part.entries;
    levelled += part.levelled;
    weighted += part.weighted;
    excess += part.excess;
    evidence += part.evidence;
  }
};

/// The γ to start from: the usual one, or less for skewed values, whose noise grows with them.
inline double weighting_for(std::span<const Entry> entries, const Workers& workers) {
  // The values are standardised, so their mean cube is their skewness.
  const auto cubes = [&](std::size_t begin, std::size_t end) {
    double sum = 0;
    for (const Entry& entry : entries.subspan(begin, end - begin))
      sum += entry.value * entry.value * entry.value;
    return sum;
  };
  const double skewness =
      workers.sum(entries.size(), entry_grain, cubes) / static_cast<double>(entries.size());
  const double weighting = constants::weighting_scale / std::max(skewness * skewness, 1e-9);
  return std::clamp(weighting, constants::cautious_weighting, constants::usual_weighting);
}

class NoiseLevels {
 public:
  NoiseLevels(std::size_t rows, double variance, double weighting)
      : levels_(rows),
        weighting_(static_cast<float>(weighting)),
        variance_(variance + constants::least_noise),
        weighted_variance_(variance_) {}

  [[nodiscard]] double weighting() const { return weighting_; }
  /// 1/τ
  [[nodiscard]] double variance() const { return variance_; }
  /// 1/τ′
  [[nodiscard]] double weighted_variance() const { return weighted_variance_; }

  /// k
  [[nodiscard]] double shape(Side side) const { return shapes_[side]; }

  /// It takes hold as the levels are drawn again.
  void set_weighting(double weighting) { weighting_ = static_cast<float>(weighting); }

  /// From now on the noise stays above this share of what it is.
  void limit_fall(double share) {
    floor_ = std::max(floor_, share * variance_);
    weighted_floor_ = std::max(weighted_floor_, share * weighted_variance_);
  }

  void set_floor(double variance) { floor_ = weighted_floor_ = variance; }

  /// What 1/τ′ would be if `squares` were the squared residuals of `entries`.
  [[nodiscard]] double weighted_mean(std::span<const Entry> entries,
                                     std::span<const double> squares) const {
    double sum = 0;
    for (std::size_t at = 0; at < entries.size(); ++at) {
      sum += squares[at] * levels_[entries[at].user].weight * levels_[entries[at].item].weight;
    }
    return sum / static_cast<double>(entries.size());
  }

  void weigh(std::size_t row, std::span<const std::uint32_t> partners, float* weights) const {
    const auto own = static_cast<float>(levels_[row].weight / weighted_variance_);
    for (const std::uint32_t partner : partners) *weights++ = own * levels_[partner].weight;
  }

  /// Lowers the weights of entries whose residuals lie far out, until they count as if at the cap.
  static void discount_outliers(std::span<const float> residuals, float* weights) {
    for (std::size_t at = 0; at < residuals.size(); ++at) {
      const float square = residuals[at] * residuals[at];
      if (weights[at] * square > squared_cap) weights[at] = squared_cap / square;
    }
  }

  /// Pulls in such residuals to the cap. `weights` are as `weigh` gives them.
  static void cap_outliers(std::span<float> residuals, const float* weights) {
    for (std::size_t at = 0; at < residuals.size(); ++at) {
      residuals[at] = std::min(std::abs(residuals[at]), std::sqrt(squared_cap / weights[at]));
    }
  }

  /// Draws a row's level given its residuals, and adds them to `sums`. Returns the conditional mean
  /// of 1/a.
  double draw_level(Side side, std::size_t row, std::span<const std::uint32_t> partners,
                    const float* residuals, Random& random, NoiseSums& sums) {
    float levelled = 0;
    float weighted = 0;
    for (std::size_t at = 0; at < partners.size(); ++at) {
      const float square = residuals[at] * residuals[at];
      levelled += levels_[partners[at]].precision * square;
      weighted += levels_[partners[at]].weight * square;
    }
    const auto count = static_cast<double>(partners.size());
    const double squares = (levelled + count * constants::least_noise) / variance_;
    const double shape = shapes_[side] + count / 2;
    const double rate = shapes_[side] + squares / 2;
    Level& own = levels_[row];
    own.precision = static_cast<float>(draw_gamma(random, shape, rate));
    own.weight = std::pow(own.precision, weighting_);
    // The mean square has the variance 2/n + 1/k about 1, and w is one over that, squared.
    const double scale = 1 / (2 + count / shapes_[side]);
    sums.add({.entries = count,
              .levelled = own.precision * levelled,
              .weighted = own.weight * weighted,
              .excess = scale * scale * ((squares - count) * (squares - count) - 2 * count),
              .evidence = scale * scale * count * count});
    return rate / (shape - 1);
  }

  /// Draws τ and τ′, and estimates the side's k by moments.
  void draw_variances(Side side, const NoiseSums& sums, Random& random) {
    const double spread = std::max(sums.excess / sums.evidence, 1 / constants::largest_noise_shape);
    shapes_[side] = std::max(1 / spread, constants::least_noise_shape);
    const double degrees = 2 * draw_gamma(random, (sums.entries + 1) / 2, 1);
    variance_ = std::max(sums.levelled / degrees + constants::least_noise, floor_);
    weighted_variance_ =
        std::max(sums.weighted / degrees + constants::least_noise, weighted_floor_);
  }

 private:
  static constexpr auto squared_cap =
      static_cast<float>(constants::residual_cap * constants::residual_cap);

  struct Level {
    float precision = 1;  ///< a
    float weight = 1;     ///< a^γ
  };

  std::vector<Level> levels_;
  PerSide<double> shapes_{constants::least_noise_shape, constants::least_noise_shape};
  float weighting_;
  double variance_;
  double weighted_variance_;
  double floor_ = 0;
  double weighted_floor_ = 0;
};

}  // namespace swarmlf::detail
