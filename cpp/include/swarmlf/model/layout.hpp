// What the lanes of a row hold. Biases ride in the rows, so that a score is one dot product:
//
//   user  [ bias, gain, factors..., zeros ]
//   item  [ 1,    bias, factors..., zeros ]
//
// The gain says how strongly a user follows the items' biases. It is the constant 1 unless it is
// learned, and then it counts as one of the rank's factors. Without biases there are only factors.
#pragma once

#include <algorithm>
#include <cstddef>

#include "swarmlf/base/array.hpp"
#include "swarmlf/data/sides.hpp"

namespace swarmlf::detail {

struct Layout {
  std::size_t rank = 0;
  bool biases = false;
  bool gain = false;

  bool operator==(const Layout&) const = default;

  static constexpr std::size_t bias_lane(Side side) { return side == Side::users ? 0 : 1; }
  /// The lane that multiplies the other side's bias.
  static constexpr std::size_t unit_lane(Side side) { return bias_lane(other(side)); }

  /// gain · bias = bias + (gain − 1) · bias, so as a factor the gain is gain − 1 on a user, and the
  /// bias on an item.
  static double gain_factor(Side side, const float* row) {
    return row[1] - (side == Side::users ? 1.0 : 0.0);
  }

  [[nodiscard]] std::size_t first_factor() const { return biases ? 2 : 0; }
  [[nodiscard]] std::size_t used_lanes() const { return first_factor() + rank - (gain ? 1 : 0); }
  [[nodiscard]] std::size_t width() const { return (used_lanes() + lanes - 1) / lanes * lanes; }

  /// Sets a row to one that knows nothing.
  void make_neutral(Side side, float* row) const {
    std::fill_n(row, width(), 0.0F);
    if (biases) row[unit_lane(side)] = 1;
  }
};

template <class Archive>
void transfer(const Fields<Archive>& field, Layout& layout) {
  auto& [rank, biases, gain] = layout;
  field("rank", rank);
  field("biases", biases);
  field("gain", gain);
}

}  // namespace swarmlf::detail
