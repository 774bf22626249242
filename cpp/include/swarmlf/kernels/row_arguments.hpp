// What the kernels of the row solve are given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace swarmlf::detail::kernels {

/// As a penalty, it keeps a lane at its centre.
inline constexpr float held_lane = std::numeric_limits<float>::infinity();
/// A pivot below this share of its diagonal is no more than the rounding of float sums.
inline constexpr float dependent_pivot = 1e-5F;
/// Keeps a pivot's inverse finite.
inline constexpr float smallest_pivot = 1e-30F;
/// The pivots that are taken together.
inline constexpr std::size_t panel = 4;
/// The entries whose partners' rows stay in L1 while the Gram matrix takes them in.
inline constexpr std::size_t design_rows = 64;

/// The entries of one row. Each has a partner, which is one of `rows`, a value and a weight.
struct RowEntries {
  const float* rows{};
  std::size_t width{};
  std::span<const std::uint32_t> partners{};
  const float* values{};
  const float* weights{};
};

/// The rows of `mean` and `draw` are written, and may overlap nothing else.
struct RowTask {
  const float* centre{};
  float* mean{};
  const float* normals{};  ///< standard normal numbers, for a draw
  float* draw{};           ///< null if none is wanted
};

/// The penalty, and room to work in.
struct RowWork {
  const float* penalty;
  const float* deviation;  ///< 1 / √penalty
  float* design;           ///< design_rows × width
  float* targets;          ///< design_rows
  float* matrix;           ///< width × width
  float* inverse_pivots;
  float* right;
  float* halfway;  ///< between the two triangular solves
};

/// The upper triangle of a symmetric matrix, and later its Cholesky factor. The size is a multiple
/// of `panel`, and rows are padded with zeros to a stride that is a multiple of `lanes`.
struct Triangle {
  float* matrix;
  float* inverse_pivots;
  std::size_t size;
  std::size_t stride;
};

}  // namespace swarmlf::detail::kernels
