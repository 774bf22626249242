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
  double shift = 0;

  /// Rewrites a row, or the centre itself, in place.
  void apply(const Layout& layout, Side side, const float* centre, float* row,
             bool shifted = true) const {
    const auto mixed = [&](std::size_t lane, double departure) {
      return centre[lane] + departure * (row[lane] - centre[lane]);
    };
    const double size = side == Side::users ? product : 1;
    for (std::size_t lane = layout.first_factor(); lane < layout.used_lanes(); ++lane) {
      row[lane] = static_cast<float>(size * mixed(lane, factors[side]));
    }
    if (layout.biases) {
      const std::size_t lane = Layout::bias_lane(side);
      row[lane] = static_cast<float>(mixed(lane, bias[side]) +
                                     (shifted && side == Side::users ? shift : 0));
    }
  }
};

template <class Archive>
void transfer(const Fields<Archive>& field, Blend& blend) {
  auto& [bias, factors, product, shift] = blend;
  field("blend.product", product);
  field("blend.shift", shift);
  for (const Side side : both_sides) {
    field("blend." + name_of(side) + "_bias", bias[side]);
    field("blend." + name_of(side) + "_factors", factors[side]);
  }
}

}  // namespace swarmlf::detail
