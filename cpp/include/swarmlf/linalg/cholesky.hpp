// The Cholesky factor of a small matrix, in double precision.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "swarmlf/linalg/small_matrix.hpp"

namespace swarmlf::detail {

/// A = UᵀU for a positive semi-definite A. A direction that depends on earlier ones, to within
/// the rounding of float sums, is dropped: it solves to zero.
class Cholesky {
 public:
  Cholesky() = default;

  explicit Cholesky(const SmallMatrix& matrix) : upper_(matrix), inverse_pivots_(matrix.rows()) {
    constexpr double dependent = 1e-5;
    for (std::size_t pivot = 0; pivot < matrix.rows(); ++pivot) {
      const double rest = upper_(pivot, pivot);
      const bool usable = rest > dependent * matrix(pivot, pivot) && rest > 0;
      inverse_pivots_[pivot] = usable ? 1 / std::sqrt(rest) : 0;
      upper_.scale_row(pivot, inverse_pivots_[pivot]);
      for (std::size_t row = pivot + 1; row < matrix.rows(); ++row) {
        upper_.add_row(row, pivot, -upper_(pivot, row));
      }
    }
  }

  [[nodiscard]] SmallMatrix upper() const {
    SmallMatrix result = upper_;
    for (std::size_t row = 0; row < result.rows(); ++row) {
      for (std::size_t column = 0; column < row; ++column) result(row, column) = 0;
    }
    return result;
  }

  /// U⁻ᵀ B: the coordinates of B in a basis that is made orthonormal in order.
  [[nodiscard]] SmallMatrix whiten(SmallMatrix right) const {
    for (std::size_t row = 0; row < right.rows(); ++row) {
      for (std::size_t above = 0; above < row; ++above) {
        right.add_row(row, above, -upper_(above, row));
      }
      right.scale_row(row, inverse_pivots_[row]);
    }
    return right;
  }

  /// A⁻¹ B
  [[nodiscard]] SmallMatrix solve(SmallMatrix right) const {
    return back_substitute(whiten(std::move(right)));
  }

  /// U⁻¹ B
  [[nodiscard]] SmallMatrix back_substitute(SmallMatrix right) const {
    for (std::size_t row = right.rows(); row-- > 0;) {
      for (std::size_t below = row + 1; below < right.rows(); ++below) {
        right.add_row(row, below, -upper_(row, below));
      }
      right.scale_row(row, inverse_pivots_[row]);
    }
    return right;
  }

 private:
  SmallMatrix upper_;
  std::vector<double> inverse_pivots_;
};

}  // namespace swarmlf::detail
