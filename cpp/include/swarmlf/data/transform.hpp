// The map between the caller's values and those that solvers see.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/random.hpp"
#include "swarmlf/base/workers.hpp"

namespace swarmlf::detail {

/// Pulls in wild values. That leaves medians where they are, and keeps a few entries from setting
/// the scale for all the others.
struct Fence {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  /// Ten times the span of the middle 98% beyond it.
  static Fence around(std::span<const double> values) {
    std::vector<double> sample;
    Random random(0, Stream::sketch);
    for (std::size_t at = 0; at < std::min<std::size_t>(values.size(), 20000); ++at) {
      sample.push_back(values[values.size() > 20000 ? random.next() % values.size() : at]);
    }
    std::sort(sample.begin(), sample.end());
    const double bottom = sample[sample.size() / 100];
    const double top = sample[sample.size() - 1 - sample.size() / 100];
    return top > bottom ? Fence{bottom - 10 * (top - bottom), top + 10 * (top - bottom)} : Fence();
  }

  double operator()(double value) const { return std::clamp(value, low, high); }
};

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

  static Scale of(std::span<const double> values, Fence fence, bool standardize, bool centre,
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
    const double origin = fence(values[0]);
    Summary all;
    for (const Summary& part :
         workers.map_ranges(values.size(), entry_grain, [&](std::size_t begin, std::size_t end) {
           Summary some;
           for (std::size_t at = begin; at < end; ++at) {
             const double value = fence(values[at]);
             const double shifted = value - origin;
             some.add({1, shifted, shifted * shifted, value, value});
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

}  // namespace swarmlf::detail
