// The map between the caller's values and those that solvers see. Nothing else knows its form.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

#include "swarmlf/archive/archive.hpp"
#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/workers.hpp"
#include "swarmlf/data/outliers.hpp"

namespace swarmlf::detail {

/// score = (value − offset) / unit, and back again within the bounds.
struct Transform {
  double offset = 0;
  double unit = 1;
  double mean = 0;  ///< the prediction where nothing is known
  Interval bounds;

  [[nodiscard]] float inward(double value) const {
    return static_cast<float>((value - offset) / unit);
  }
  [[nodiscard]] double outward(double score) const {
    return bounds.clamp(std::fma(score, unit, offset));
  }
  /// A difference of scores, such as an error or a bias, in the caller's units.
  [[nodiscard]] double outward_size(double size) const { return size * unit; }

  /// The size of the largest score that the bounds allow.
  [[nodiscard]] float reach() const { return std::max(inward(bounds.high), -inward(bounds.low)); }

  /// A newcomer's value. One far beyond the bounds is a stray, and is pulled in to them.
  [[nodiscard]] float inward_tamed(double value) const {
    const double nearest = bounds.clamp(value);
    const bool wild = std::abs(value - nearest) > constants::wild_gap * (bounds.high - bounds.low);
    return inward(wild ? nearest : value);
  }

  /// These bounds and this mean, with scores that mean what the other's do.
  [[nodiscard]] Transform in_units_of(const Transform& other) const {
    return {.offset = other.offset, .unit = other.unit, .mean = mean, .bounds = bounds};
  }

  /// Whether the units differ by less than `share` of one.
  [[nodiscard]] bool is_near(const Transform& other, double share) const {
    return std::max(std::abs(offset - other.offset), std::abs(unit - other.unit)) <= share * unit;
  }

  [[nodiscard]] bool is_sound() const {
    return bounds.low <= bounds.high && unit > 0 &&
           std::isfinite(offset + unit + mean + bounds.low + bounds.high);
  }
};

template <class Archive>
void transfer(const Fields<Archive>& field, Transform& transform) {
  auto& [offset, unit, mean, bounds] = transform;
  field("offset", offset);
  field("unit", unit);
  field("mean", mean);
  field("low", bounds.low);
  field("high", bounds.high);
}

struct TransformPlan {
  Interval limits;  ///< values beyond them are pulled in first
  bool centre = true;
  bool standardize = true;
};

inline Transform fit_transform(std::span<const double> values, const TransformPlan& plan,
                               const Workers& workers) {
  struct Moments {
    double sum = 0;
    double squares = 0;
    Interval range = Interval::empty();

    void add(const Moments& part) {
      sum += part.sum;
      squares += part.squares;
      range.cover(part.range);
    }
  };
  // Sums are taken from one of the values, so that a large shift costs no precision.
  const double origin = plan.limits.clamp(values[0]);
  const auto moments_of = [&](std::size_t begin, std::size_t end) {
    Moments some;
    for (std::size_t at = begin; at < end; ++at) {
      const double value = plan.limits.clamp(values[at]);
      const double shifted = value - origin;
      some.add({.sum = shifted, .squares = shifted * shifted, .range = {value, value}});
    }
    return some;
  };
  Moments all;
  for (const Moments& part : workers.map_ranges(values.size(), entry_grain, moments_of)) {
    all.add(part);
  }
  const double largest = std::max(-all.range.low, all.range.high);
  require(largest <= 1e140, "values are too large: the limit is 1e140");
  require(plan.standardize || largest <= 1e15, "values above 1e15 need standardize=True");

  const auto count = static_cast<double>(values.size());
  const double drift = all.sum / count;
  const double variance = std::max(0.0, all.squares / count - drift * drift);
  Transform transform{.mean = origin + drift, .bounds = all.range};
  if (plan.centre) transform.offset = transform.mean;
  const double spread = std::hypot(std::sqrt(variance), transform.mean - transform.offset);
  if (plan.standardize && spread > 0) transform.unit = spread;
  return transform;
}

}  // namespace swarmlf::detail
