// Training overrates a row's departure from its centre, because that part was fitted to the same
// entries. The blend rescales it. With the centres c, biases b and factors p and q,
//
//   b' = c + β (b − c),    p' = π (c + φ (p − c)),    q' = c + φ (q − c),
//
// where each side has its own β and φ. The result is still two factor matrices.
#pragma once

#include <cstddef>

#include "swarmlf/model/layout.hpp"

namespace swarmlf::detail {

struct Blend {
  PerSide<double> bias{1, 1};     ///< β
  PerSide<double> factors{1, 1};  ///< φ
  double product = 1;             ///< π

  /// Rewrites a row in place.
  void apply(const Layout& layout, Side side, const float* centre, float* row) const {
    scale_departure(layout, side, centre, row);
    scale_factors(layout, side, row);
  }

  void undo(const Layout& layout, Side side, const float* centre, float* row) const {
    const Blend back = inverse();
    back.scale_factors(layout, side, row);
    back.scale_departure(layout, side, centre, row);
  }

  /// The map from features to blended centres.
  [[nodiscard]] Matrix of_map(const Layout& layout, Side side, const ConstMatrix& map) const {
    Matrix blended = map.clone();
    for (std::size_t row = 0; row < map.rows(); ++row)
      scale_factors(layout, side, blended.row(row));
    return blended;
  }

  /// What a number near 0 has removed is lost, and stays so.
  [[nodiscard]] Blend inverse() const {
    constexpr double least = 0.05;
    const auto over = [](double number) { return number > least ? 1 / number : 1; };
    return {.bias = {over(bias.users), over(bias.items)},
            .factors = {over(factors.users), over(factors.items)},
            .product = over(product)};
  }

 private:
  void scale_departure(const Layout& layout, Side side, const float* centre, float* row) const {
    const auto scale = [&](std::size_t lane, double factor) {
      row[lane] = static_cast<float>(centre[lane] + factor * (row[lane] - centre[lane]));
    };
    if (layout.biases) scale(Layout::bias_lane(side), bias[side]);
    for (std::size_t lane = layout.first_factor(); lane < layout.used_lanes(); ++lane) {
      scale(lane, factors[side]);
    }
  }

  void scale_factors(const Layout& layout, Side side, float* row) const {
    if (side == Side::items) return;
    for (std::size_t lane = layout.first_factor(); lane < layout.used_lanes(); ++lane) {
      row[lane] = static_cast<float>(product * row[lane]);
    }
  }
};

template <class Archive>
void transfer(const Fields<Archive>& field, Blend& blend) {
  auto& [bias, factors, product] = blend;
  field("blend.product", product);
  for (const Side side : both_sides) {
    field("blend." + name_of(side) + "_bias", bias[side]);
    field("blend." + name_of(side) + "_factors", factors[side]);
  }
}

}  // namespace swarmlf::detail
