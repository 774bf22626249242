// Dense algebra in double precision, for matrices about as large as the rank.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "swarmlf/base/array.hpp"

namespace swarmlf::detail {

class SmallMatrix {
 public:
  SmallMatrix() = default;
  SmallMatrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), values_(rows * columns) {}

  static SmallMatrix identity(std::size_t size) {
    SmallMatrix result(size, size);
    for (std::size_t index = 0; index < size; ++index) result(index, index) = 1;
    return result;
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  double& operator()(std::size_t row, std::size_t column) {
    return values_[row * columns_ + column];
  }
  double operator()(std::size_t row, std::size_t column) const {
    return values_[row * columns_ + column];
  }

  /// row `to` += factor * row `from`
  void add_row(std::size_t to, std::size_t from, double factor) {
    for (std::size_t column = 0; column < columns_; ++column) {
      (*this)(to, column) += factor * (*this)(from, column);
    }
  }

  void scale_row(std::size_t row, double factor) {
    for (std::size_t column = 0; column < columns_; ++column) (*this)(row, column) *= factor;
  }

  void rotate_rows(std::size_t first, std::size_t second, double cosine, double sine) {
    for (std::size_t column = 0; column < columns_; ++column) {
      const double upper = (*this)(first, column);
      const double lower = (*this)(second, column);
      (*this)(first, column) = cosine * upper - sine * lower;
      (*this)(second, column) = sine * upper + cosine * lower;
    }
  }

  [[nodiscard]] double row_product(std::size_t first, std::size_t second) const {
    const double* start = &values_[first * columns_];
    return std::transform_reduce(start, start + columns_, &values_[second * columns_], 0.0);
  }

  [[nodiscard]] SmallMatrix column(std::size_t index) const {
    SmallMatrix result(rows_, 1);
    for (std::size_t row = 0; row < rows_; ++row) result(row, 0) = (*this)(row, index);
    return result;
  }

  [[nodiscard]] SmallMatrix transposed() const {
    SmallMatrix result(columns_, rows_);
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t column = 0; column < columns_; ++column) {
        result(column, row) = (*this)(row, column);
      }
    }
    return result;
  }

  [[nodiscard]] Matrix to_floats() const {
    Matrix result = Matrix::unset(rows_, columns_);
    std::transform(values_.begin(), values_.end(), result.values.begin(),
                   [](double value) { return static_cast<float>(value); });
    return result;
  }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<double> values_;
};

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
    right = whiten(std::move(right));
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
