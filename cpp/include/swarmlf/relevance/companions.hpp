// For each item, the few others that it most often shares a user with.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/base/scratch.hpp"
#include "swarmlf/relevance/constants.hpp"
#include "swarmlf/relevance/cooccurrence.hpp"

namespace swarmlf::detail {

struct Companion {
  std::uint32_t item = 0;
  float together = 0;  ///< Gᵢⱼ; 0 marks an empty place
};

using Companions = std::array<Companion, constants::companions_per_item>;

/// Sums one row of G at a time, and keeps the j with the largest Gᵢⱼ / √(Gⱼⱼ + pair_shrinkage).
class CompanionFinder {
 public:
  CompanionFinder(const Cooccurrence& gram, std::span<const float> scales)
      : gram_(gram),
        scales_(scales),
        sums_(gram.items()),
        touched_(gram.items() + 1),
        all_(gram.items()) {
    std::iota(all_.begin(), all_.end(), 0);
  }

  Companions find(std::size_t item) {
    const std::span<const std::uint32_t> others = sum_row(item);
    sums_[item] = 0;
    Companions best{};
    std::array<float, constants::companions_per_item> strengths{};
    for (const std::uint32_t other : others) {
      const float together = std::exchange(sums_[other], 0.0F);
      const float strength = together * scales_[other];
      if (strength <= strengths.back()) continue;
      std::size_t place = constants::companions_per_item - 1;
      for (; place > 0 && strengths[place - 1] < strength; --place) {
        strengths[place] = strengths[place - 1];
        best[place] = best[place - 1];
      }
      strengths[place] = strength;
      best[place] = {.item = other, .together = together};
    }
    return best;
  }

 private:
  /// Returns the items whose sums may not be zero.
  std::span<const std::uint32_t> sum_row(std::size_t item) {
    float* const sums = sums_.data();
    if (gram_.terms_in_row(item) >= sums_.size()) {  // Listing them would cost more than it saves.
      gram_.visit_row(item, [sums](std::uint32_t other, float weight) { sums[other] += weight; });
      return all_;
    }
    std::uint32_t* next = touched_.data();
    gram_.visit_row(item, [&](std::uint32_t other, float weight) {
      *next = other;
      next += sums[other] == 0 ? 1 : 0;
      sums[other] += weight;
    });
    return {touched_.data(), next};
  }

  const Cooccurrence& gram_;
  std::span<const float> scales_;
  std::vector<float> sums_;
  std::vector<std::uint32_t> touched_;
  std::vector<std::uint32_t> all_;
};

inline Array<Companions> find_companions(const Cooccurrence& gram, const Workers& workers) {
  constexpr std::size_t grain = 16;
  std::vector<float> scales(gram.items());
  for (std::size_t item = 0; item < gram.items(); ++item) {
    scales[item] = 1 / std::sqrt(gram.diagonal()[item] + constants::pair_shrinkage);
  }
  Array<Companions> companions(gram.items());
  for_each_with_scratch((gram.items() + grain - 1) / grain, workers,
                        [&] { return CompanionFinder(gram, scales); },
                        [&](CompanionFinder& finder, std::size_t piece) {
                          const std::size_t end = std::min(gram.items(), (piece + 1) * grain);
                          for (std::size_t item = piece * grain; item < end; ++item) {
                            companions[item] = finder.find(item);
                          }
                        });
  return companions;
}

}  // namespace swarmlf::detail
