// Limits that keep a few values from setting the scale for all the others.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "swarmlf/base/constants.hpp"
#include "swarmlf/base/numbers.hpp"
#include "swarmlf/base/random.hpp"

namespace swarmlf::detail {

struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool operator==(const Interval&) const = default;

  static Interval empty() { return {Interval().high, Interval().low}; }

  [[nodiscard]] double clamp(double value) const { return std::clamp(value, low, high); }

  void cover(Interval other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

/// Enough of the values to place their percentiles.
inline std::vector<double> sample_of(const Numbers& values) {
  constexpr std::size_t enough = 20000;
  std::vector<double> sample;
  Random random(0, Stream::sketch);
  for (std::size_t at = 0; at < std::min(values.size(), enough); ++at) {
    sample.push_back(values[values.size() > enough ? random.next() % values.size() : at]);
  }
  return sample;
}

/// It reorders `values`.
inline double nth_smallest(std::span<double> values, std::size_t place) {
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

/// Far beyond the middle 98%. Pulling values in to here leaves medians where they are.
inline Interval tail_limits(const Numbers& values) {
  std::vector<double> sample = sample_of(values);
  const double bottom = nth_smallest(sample, sample.size() / 100);
  const double top = nth_smallest(sample, sample.size() - 1 - sample.size() / 100);
  const double margin = constants::tail_spans * (top - bottom);
  return margin > 0 ? Interval{bottom - margin, top + margin} : Interval();
}

}  // namespace swarmlf::detail
