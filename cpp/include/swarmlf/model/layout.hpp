// What the lanes of a row hold. Biases ride in the rows, so that a score is one dot product:
//
//   user  [ bias, gain, factors..., zeros ]
//   item  [ 1,    bias, factors..., zeros ]
//
// The gain says how strongly a user follows the items' biases. It is the constant 1 unless it is
// learned, and then it counts as one of the rank's factors. Without biases there are only factors.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "swarmlf/base/array.hpp"
#include "swarmlf/data/sides.hpp"
#include "swarmlf/kernels/arguments.hpp"

namespace swarmlf::detail {

struct Layout {
  std::size_t rank = 0;
  bool biases = false;
  bool gain = false;

  bool operator==(const Layout&) const = default;

  static constexpr std::size_t bias_lane(Side side) { return side == Side::users ? 0 : 1; }
  /// The lane that multiplies the other side's bias.
  static constexpr std::size_t unit_lane(Side side) { return bias_lane(other(side)); }

  [[nodiscard]] std::size_t first_factor() const { return biases ? 2 : 0; }
  [[nodiscard]] std::size_t used_lanes() const { return first_factor() + rank - (gain ? 1 : 0); }
  [[nodiscard]] std::size_t width() const { return (used_lanes() + lanes - 1) / lanes * lanes; }

  /// Sets a row to one that knows nothing.
  void make_neutral(Side side, float* row) const {
    std::fill_n(row, width(), 0.0F);
    if (biases) row[unit_lane(side)] = 1;
  }
};

/// How hard the rows of one side are shrunk.
struct Penalty {
  double reg = 0;       ///< λ
  double exponent = 1;  ///< on the row's entries n
  double pivot = 1;     ///< the n at which the exponent makes no difference
  double bias = 0;

  /// λ√n at an exponent of 0.5, and λn at an exponent and pivot of 1.
  [[nodiscard]] double on_factors(double count) const {
    return reg * std::sqrt(pivot) * std::pow(count / pivot, exponent);
  }

  [[nodiscard]] kernels::Head head(const Layout& layout, Side side) const {
    constexpr float gain_penalty = 10;
    kernels::Head head{};
    head.is_free.fill(1);
    head.is_factor.fill(1);
    if (layout.biases) {
      const bool learns_gain = layout.gain && side == Side::users;
      head.is_factor[0] = head.is_factor[1] = 0;
      head.penalty[Layout::bias_lane(side)] = static_cast<float>(bias);
      head.penalty[Layout::unit_lane(side)] = learns_gain ? gain_penalty : 0;
      head.is_free[Layout::unit_lane(side)] = learns_gain ? 1 : 0;
    }
    return head;
  }
};

}  // namespace swarmlf::detail
