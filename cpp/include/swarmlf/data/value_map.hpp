// The map between the caller's values and the scores that solvers see:
//
//   score = (bend(value + shift) − offset) / unit,    bend(x) = x^power, or log x at a power of 0.
#pragma once

#include <algorithm>
#include <cmath>

#include "swarmlf/data/outliers.hpp"

namespace swarmlf::detail {

/// The model file stores its numbers in this order.
struct ValueMap {
  double offset = 0;
  double unit = 1;
  double power = 1;
  double shift = 0;
  double spread = 0;     ///< of the errors in score, by which a bent map's mean exceeds its median
  double softness = 0;   ///< for values of 0 or 1: within this of either, predictions level off
  double mean = 0;       ///< of the training values
  Interval range = {};   ///< of the training values
  Interval limits = {};  ///< a training value beyond them is a stray, and is pulled in
  Interval bounds = {};  ///< of predictions

  bool operator==(const ValueMap&) const = default;

  [[nodiscard]] bool bends() const { return power != 1; }

  [[nodiscard]] double bend(double value) const {
    if (!bends()) return value;
    // A later value can lie below all that were seen, even at zero.
    const double positive = std::max(value + shift, (range.low + shift) / 4);
    return power == 0 ? std::log(positive) : std::pow(positive, power);
  }

  [[nodiscard]] float inward(double value) const {
    return static_cast<float>((bend(value) - offset) / unit);
  }

  [[nodiscard]] float inward_limited(double value) const { return inward(limits.clamp(value)); }

  /// A newcomer's value. One far beyond the range is a stray, and is pulled in to it.
  [[nodiscard]] float inward_tamed(double value) const {
    const double nearest = range.clamp(value);
    const double excess = std::abs(bend(value) - bend(nearest));
    const bool wild = excess > constants::wild_gap * (bend(range.high) - bend(range.low));
    return inward(wild ? nearest : value);
  }

  /// The value that has this score.
  [[nodiscard]] double inverse(double score) const {
    constexpr double largest_log = 340;  // its square is still finite
    const double bent = std::fma(score, unit, offset);
    if (!bends()) return bent;
    const double log = power == 0 ? bent : std::log(std::max(bent, 0.0)) / power;
    return std::exp(std::min(log, largest_log)) - shift;
  }

  /// The mean value where scores lie about this one. Two points give it exactly at a power of ½.
  [[nodiscard]] double expected(double score) const {
    return bends() ? (inverse(score - spread) + inverse(score + spread)) / 2 : inverse(score);
  }

  /// The prediction for a score.
  [[nodiscard]] double outward(double score) const {
    const double value = expected(score);
    return bounds.clamp(softness > 0 ? as_probability(value) : value);
  }

  /// An end of an interval, which unlike a prediction may be 0 or 1.
  [[nodiscard]] double outward_quantile(double score) const { return bounds.clamp(inverse(score)); }

  /// How fast the value grows with the score.
  [[nodiscard]] double slope_at(double value) const {
    if (!bends()) return unit;
    return unit * std::pow(value + shift, 1 - power) / (power == 0 ? 1 : power);
  }

  [[nodiscard]] bool is_sound() const {
    const bool ordered = range.low <= range.high && limits.low <= limits.high &&
                         bounds.low <= bounds.high && power >= 0 && power <= 1;
    return ordered && unit > 0 && softness >= 0 && softness < 0.5 &&
           (!bends() || range.low + shift > 0) &&
           std::isfinite(offset + unit + shift + spread + mean + range.low + range.high);
  }

 private:
  /// A linear prediction overshoots 0 and 1. This joins it smoothly to tails that never reach them.
  [[nodiscard]] double as_probability(double value) const {
    constexpr double deepest = -7;
    const double nearer = std::min(value, 1 - value);
    if (nearer >= softness) return value;
    const double tail = softness * std::exp(std::max(nearer / softness - 1, deepest));
    return value < 0.5 ? tail : 1 - tail;
  }
};

}  // namespace swarmlf::detail
