// Which entries are held out for validation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "swarmlf/base/constants.hpp"
#include "swarmlf/base/random.hpp"
#include "swarmlf/base/value.hpp"

namespace swarmlf::detail {

class HoldOut {
 public:
  /// The entries from `first` on.
  static HoldOut tail(std::size_t first) { return {first, 0, 0}; }

  /// A random share of `count` entries, or none if that would leave nothing to train on.
  static HoldOut share(double fraction, std::size_t count, std::uint64_t seed) {
    fraction = or_else(fraction, std::min(0.125, 5e5 / static_cast<double>(count)));
    const HoldOut random(count, static_cast<std::uint64_t>(fraction * 0x1p64), seed);
    for (std::size_t at = 0; at < count; ++at) {
      if (!random(at)) return random;
    }
    return tail(count);
  }

  [[nodiscard]] std::size_t tail_start() const { return first_; }

  bool operator()(std::size_t index) const {
    return index >= first_ || random_.at(index) < threshold_;
  }

 private:
  HoldOut(std::size_t first, std::uint64_t threshold, std::uint64_t seed)
      : first_(first), threshold_(threshold), random_(seed, Stream::hold_out) {}

  std::size_t first_;
  std::uint64_t threshold_;
  Random random_;
};

}  // namespace swarmlf::detail
