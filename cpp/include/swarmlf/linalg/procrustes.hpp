// The rotation that best lays one set of rows over another.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>

#include "swarmlf/linalg/dense.hpp"

namespace swarmlf::detail {

/// R that minimises ‖XR − Y‖, from M = XᵀY: the orthogonal factor of M, by the Newton-Schulz
/// iteration R ← R (3I − RᵀR) / 2. A direction in which X and Y share nothing is sent to zero.
inline Matrix best_rotation(SmallMatrix overlap, const Workers& workers) {
  constexpr int rounds = 30;  // each lifts a small singular value by half
  const std::size_t size = overlap.rows();
  double squares = 0;
  for (std::size_t row = 0; row < size; ++row) squares += overlap.row_product(row, row);
  const double inverse_norm = squares > 0 ? 1 / std::sqrt(squares) : 0;
  for (std::size_t row = 0; row < size; ++row) overlap.scale_row(row, inverse_norm);

  Matrix rotation = overlap.to_floats();
  Matrix next = rotation.clone();
  for (int round = 0; round < rounds; ++round) {
    SmallMatrix correction = cross_product(rotation, nullptr, rotation, {0, size}, workers);
    for (std::size_t row = 0; row < size; ++row) {
      correction.scale_row(row, -0.5);
      correction(row, row) += 1.5;
    }
    multiply(rotation, correction.to_floats(), next, {0, size}, workers);
    std::swap(rotation, next);
  }
  return rotation;
}

}  // namespace swarmlf::detail
