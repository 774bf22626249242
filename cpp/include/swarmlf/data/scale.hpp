// The map between the caller's values and those that solvers see.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/workers.hpp"

namespace swarmlf {

struct Scale {
  double offset = 0;
  double unit = 1;
  double mean = 0;  ///< the prediction where nothing is known
  double low = 0;
  double high = 0;

  [[nodiscard]] float inward(double value) const {
    return static_cast<float>((value - offset) / unit);
  }
  [[nodiscard]] double outward(double score) const {
    return std::clamp(std::fma(score, unit, offset), low, high);
  }

  /// Widens the range of predictions to take in `values`.
  void cover(std::span<const double> values) {
    low = std::min(low, *std::min_element(values.begin(), values.end()));
    high = std::max(high, *std::max_element(values.begin(), values.end()));
  }

  static Scale of(std::span<const double> values, bool standardize, bool centre,
                  const Workers& workers) {
    struct Summary {
      double count = 0;
      double sum = 0;
      double squares = 0;
      double low = std::numeric_limits<double>::infinity();
      double high = -std::numeric_limits<double>::infinity();

      void add(const Summary& part) {
        count += part.count;
        sum += part.sum;
        squares += part.squares;
        low = std::min(low, part.low);
        high = std::max(high, part.high);
      }
    };
    // Sums are taken from one of the values, so that a large shift costs no precision.
    const double origin = values[0];
    Summary all;
    for (const Summary& part :
         workers.map_ranges(values.size(), entry_grain, [&](std::size_t begin, std::size_t end) {
           Summary some;
           for (std::size_t at = begin; at < end; ++at) {
             const double shifted = values[at] - origin;
             some.add({1, shifted, shifted * shifted, values[at], values[at]});
           }
           return some;
         })) {
      all.add(part);
    }
    const double largest = std::max(-all.low, all.high);
    require(largest <= 1e140, "values are too large: the limit is 1e140");
    require(standardize || largest <= 1e15, "values above 1e15 need standardize=True");

    const double drift = all.sum / all.count;
    const double variance = std::max(0.0, all.squares / all.count - drift * drift);
    Scale scale{.mean = origin + drift, .low = all.low, .high = all.high};
    if (centre) scale.offset = scale.mean;
    const double spread = std::hypot(std::sqrt(variance), scale.mean - scale.offset);
    if (standardize && spread > 0) scale.unit = spread;
    return scale;
  }
};

}  // namespace swarmlf
