// Training overrates a row's departure from its centre, because that part was fitted to the same
// entries. The blend rescales it. With the centres c, biases b and factors p and q,
//
//   b' = c + β (b − c),    p' = π (c + φ (p − c)),    q' = c + φ (q − c),
//
// where each side has its own β and φ. The result is still two factor matrices.
#pragma once

#include <algorithm>
#include <cstddef>

#include "swarmlf/model/row_objective.hpp"

namespace swarmlf::detail {

struct Blend {
  PerSide<double> bias{1, 1};     ///< β
  PerSide<double> factors{1, 1};  ///< φ
  double product = 1;             ///< π

  /// Rewrites a row in place.
  void apply(const Layout& layout, Side side, const float* centre, float* row) const {
    const auto scale = [&](std::size_t lane, double factor) {
      row[lane] = static_cast<float>(centre[lane] + factor * (row[lane] - centre[lane]));
    };
    if (layout.biases) scale(Layout::bias_lane(side), bias[side]);
    for (std::size_t lane = layout.first_factor(); lane < layout.used_lanes(); ++lane) {
      scale(lane, factors[side]);
    }
    scale_factors(layout, side, row);
  }

  /// The penalties under which a row, solved against blended rows, departs as far as blending would
  /// have left it. A thin row departs by about Σ residual · partner / λ, and the blend has scaled
  /// users by π φ_u and items by φ_i.
  [[nodiscard]] PerSide<Penalty> of_penalties(PerSide<Penalty> penalties) const {
    constexpr double least = 0.1;
    const double ratio = std::max(product * factors.users, least) / std::max(factors.items, least);
    penalties.users.reg /= ratio;
    penalties.items.reg *= ratio;
    return penalties;
  }

  /// The map from features to blended centres.
  [[nodiscard]] Matrix of_map(const Layout& layout, Side side, const ConstMatrix& map) const {
    Matrix blended = map.clone();
    for (std::size_t row = 0; row < map.rows(); ++row)
      scale_factors(layout, side, blended.row(row));
    return blended;
  }

 private:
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
  field("bias", bias);
  field("factors", factors);
  field("product", product);
}

}  // namespace swarmlf::detail
