// Normal and gamma draws, written out so that a seed means the same with every standard library.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "swarmlf/base/random.hpp"

namespace swarmlf::detail {

/// Marsaglia and Tsang's ziggurat: layers of equal area that cover the normal density.
class Ziggurat {
 public:
  static const Ziggurat& shared() {
    static const Ziggurat ziggurat;
    return ziggurat;
  }

  double draw(Random& random) const {
    while (true) {
      const std::uint64_t bits = random.next();
      const std::size_t layer = bits % layers;
      const double across = static_cast<double>(static_cast<std::int64_t>(bits) >> 11U) * 0x1p-52;
      const double x = across * edges_[layer];
      if (std::abs(x) < edges_[layer + 1]) [[likely]] {
        return x;
      }
      if (layer == 0) return std::copysign(draw_tail(random), x);
      if (random.uniform(density(edges_[layer]), density(edges_[layer + 1])) < density(x)) return x;
    }
  }

 private:
  static constexpr std::size_t layers = 256;
  static constexpr double tail_start = 3.654152885361009;
  static constexpr double layer_area = 0.00492867323399;

  Ziggurat() {
    edges_[0] = layer_area / density(tail_start);
    edges_[1] = tail_start;
    for (std::size_t layer = 1; layer + 1 < layers; ++layer) {
      const double height = density(edges_[layer]) + layer_area / edges_[layer];
      edges_[layer + 1] = std::sqrt(-2 * std::log(height));
    }
  }

  static double density(double x) { return std::exp(-x * x / 2); }

  static double draw_tail(Random& random) {
    while (true) {
      const double excess = -std::log(1 - random.uniform()) / tail_start;
      if (-2 * std::log(1 - random.uniform()) > excess * excess) return tail_start + excess;
    }
  }

  std::array<double, layers + 1> edges_{};
};

inline double draw_normal(Random& random) { return Ziggurat::shared().draw(random); }

inline void draw_normals(Random& random, std::span<float> out) {
  const Ziggurat& ziggurat = Ziggurat::shared();
  for (float& value : out) value = static_cast<float>(ziggurat.draw(random));
}

/// By Marsaglia and Tsang's method, for a shape of at least 1. The mean is shape / rate.
inline double draw_gamma(Random& random, double shape, double rate) {
  const double mode = shape - 1.0 / 3;
  const double step = 1 / std::sqrt(9 * mode);
  while (true) {
    const double normal = draw_normal(random);
    const double root = 1 + step * normal;
    if (root <= 0) continue;
    const double cube = root * root * root;
    const double square = normal * normal;
    const double chance = 1 - random.uniform();
    const bool surely = chance < 1 - 0.0331 * square * square;
    if (surely || std::log(chance) < square / 2 + mode * (1 - cube + std::log(cube))) {
      return mode * cube / rate;
    }
  }
}

}  // namespace swarmlf::detail
