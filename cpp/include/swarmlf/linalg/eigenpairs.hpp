// Eigenvalues and eigenvectors of a small symmetric matrix.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include "swarmlf/linalg/small_matrix.hpp"

namespace swarmlf::detail {

struct Eigenpairs {
  std::vector<double> values;  ///< largest first
  SmallMatrix vectors;         ///< one a row
};

/// For a positive semi-definite matrix, by one-sided Jacobi rotations: once its rows are
/// orthogonal, each is an eigenvector times its eigenvalue.
inline Eigenpairs eigenpairs(SmallMatrix matrix) {
  constexpr double orthogonal = 1e-3;
  const std::size_t size = matrix.rows();
  std::vector<double> squares(size);
  for (int round = 0, rotations = 1; round < 30 && rotations > 0; ++round) {
    rotations = 0;
    for (std::size_t row = 0; row < size; ++row) squares[row] = matrix.row_product(row, row);
    for (std::size_t first = 0; first < size; ++first) {
      for (std::size_t second = first + 1; second < size; ++second) {
        const double overlap = matrix.row_product(first, second);
        if (!(std::abs(overlap) > orthogonal * std::sqrt(squares[first] * squares[second])))
          continue;
        const double ratio = (squares[second] - squares[first]) / (2 * overlap);
        const double tangent =
            std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(1 + ratio * ratio));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        matrix.rotate_rows(first, second, cosine, cosine * tangent);
        squares[first] -= tangent * overlap;
        squares[second] += tangent * overlap;
        ++rotations;
      }
    }
  }
  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return squares[left] > squares[right];
  });
  Eigenpairs result{std::vector<double>(size), SmallMatrix(size, size)};
  for (std::size_t row = 0; row < size; ++row) {
    const double value = std::sqrt(matrix.row_product(order[row], order[row]));
    result.values[row] = value;
    for (std::size_t column = 0; column < size && value > 0; ++column) {
      result.vectors(row, column) = matrix(order[row], column) / value;
    }
  }
  return result;
}

}  // namespace swarmlf::detail
