// SplitMix64. The standard distributions differ between libraries; a seed must mean one thing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace swarmlf::detail {

/// Each use of the seed draws from a stream of its own.
enum class Stream : std::uint8_t { hold_out, slots, shuffle, factors, sketch, swarm, draws };

inline constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15ULL;

constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

class Random {
 public:
  Random(std::uint64_t seed, Stream stream, std::uint64_t substream = 0)
      : state_(scramble(scramble(seed * 8 + static_cast<std::uint64_t>(stream) + golden_ratio) +
                        substream)) {}

  std::uint64_t next() { return scramble(state_ += golden_ratio); }

  /// The draw at `index`, without making those before it.
  [[nodiscard]] std::uint64_t at(std::uint64_t index) const {
    return scramble(state_ + (index + 1) * golden_ratio);
  }

  double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(next() >> 11U)) * 0x1p-53;
  }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// `count` is at most 2³².
  std::size_t below(std::size_t count) { return ((next() >> 32U) * count) >> 32U; }

  template <class T>
  void shuffle(std::span<T> values) {
    for (std::size_t count = values.size(); count > 1; --count) {
      std::swap(values[count - 1], values[below(count)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace swarmlf::detail
