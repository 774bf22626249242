// The mean of the chain's predictions, kept as one row for each user and item.
//
// The factors are only determined up to a linear map, along which the chain drifts, so a plain mean
// of rows would fade away. Rows are therefore summed only over a short block of sweeps. With the
// mean so far P̄Q̄ᵀ and a block's mean PQᵀ, the new mean is a matrix of twice the rank,
//
//   [P̄ P] · diag(1 − share, share) · [Q̄ Q]ᵀ  =  UVᵀ,
//
// which is split into biases and its leading singular vectors. Rows count by their entries.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "swarmlf/linalg/cholesky.hpp"
#include "swarmlf/linalg/eigenpairs.hpp"
#include "swarmlf/solvers/gibbs/draw_rows.hpp"

namespace swarmlf::detail {

class Average {
 public:
  Average(const PerSide<RowRange>& ranges, std::size_t rank)
      : layout{.rank = rank, .biases = true},
        rows(Matrix::unset(ranges.items.end, layout.width())),
        noise_ratios(ranges.items.end, 1),
        ranges_(ranges) {
    for (const Side side : both_sides) {
      for (std::size_t row = ranges[side].begin; row < ranges[side].end; ++row) {
        layout.make_neutral(side, rows.row(row));
      }
    }
  }

  /// Uses `block` up. If the work is cancelled, the average is as it was.
  void add(Block block, const float* counts, const Workers& workers) {
    const auto added = static_cast<double>(block.sweeps);
    const double share = added / (static_cast<double>(sweeps) + added);
    const double block_scale = 1 / (added * added);
    PerSide<SmallMatrix> moments;
    for (const Side side : both_sides)
      moments[side] = joint_moments(side, block.rows, counts, workers);
    const double distance = mean_square(moments, weights(-1, block_scale));
    const Split found = split(moments, weights(1 - share, share * block_scale));
    for (const Side side : both_sides) combine(side, found.maps[side], block.rows, workers);

    rows = std::move(block.rows);
    for (std::size_t row = 0; row < noise_ratios.size(); ++row) {
      const double step = block.noise_ratios[row] / added - noise_ratios[row];
      noise_ratios[row] += static_cast<float>(share * step);
    }
    // The block and the mean before it are nearly independent, so their variances add.
    sampling_variance = distance * share * (1 - share);
    weakest_variance = found.weakest_variance;
    sweeps += block.sweeps;
  }

  Layout layout;
  Matrix rows;
  std::vector<float> noise_ratios;
  std::size_t sweeps = 0;
  double sampling_variance = 0;  ///< of the mean's predictions, as the last block shows it
  double weakest_variance = 0;   ///< what the last factor adds to the predictions

 private:
  struct Split {
    PerSide<SmallMatrix> maps;  ///< from a row of U or V to a row of the layout
    double weakest_variance = 0;
  };

  /// A diagonal matrix, with one number for the lanes of the mean and one for those of the block.
  [[nodiscard]] SmallMatrix weights(double on_mean, double on_block) const {
    SmallMatrix diagonal(2 * rows.width, 2 * rows.width);
    for (std::size_t lane = 0; lane < diagonal.rows(); ++lane) {
      diagonal(lane, lane) = lane < rows.width ? on_mean : on_block;
    }
    return diagonal;
  }

  static double mean_square(const PerSide<SmallMatrix>& moments, const SmallMatrix& weights) {
    double sum = 0;
    for (std::size_t lane = 0; lane < weights.rows(); ++lane) {
      for (std::size_t k = 0; k < weights.rows(); ++k) {
        sum +=
            weights(lane, lane) * weights(k, k) * moments.users(lane, k) * moments.items(lane, k);
      }
    }
    return sum;
  }

  /// The mean over entries of xᵀx, where x is a row of the mean and then the row of the block.
  [[nodiscard]] SmallMatrix joint_moments(Side side, const Matrix& block, const float* counts,
                                          const Workers& workers) const {
    const SmallMatrix own = cross_product(rows, counts, rows, ranges_[side], workers);
    const SmallMatrix mixed = cross_product(rows, counts, block, ranges_[side], workers);
    const SmallMatrix theirs = cross_product(block, counts, block, ranges_[side], workers);
    const std::size_t width = rows.width;
    const double entries = own(Layout::unit_lane(side), Layout::unit_lane(side));
    SmallMatrix joint(2 * width, 2 * width);
    for (std::size_t lane = 0; lane < width; ++lane) {
      for (std::size_t k = 0; k < width; ++k) {
        joint(lane, k) = own(lane, k) / entries;
        joint(lane, width + k) = joint(width + k, lane) = mixed(lane, k) / entries;
        joint(width + lane, width + k) = theirs(lane, k) / entries;
      }
    }
    return joint;
  }

  /// I − e x̄, where e picks the constant lane: it takes the mean row x̄ from a row.
  static SmallMatrix centring(Side side, const SmallMatrix& moments) {
    const std::size_t constant = Layout::unit_lane(side);
    SmallMatrix map = SmallMatrix::identity(moments.rows());
    for (std::size_t lane = 0; lane < map.rows(); ++lane)
      map(constant, lane) -= moments(constant, lane);
    return map;
  }

  /// With the centred items' covariance LᵀL, and the eigenpairs E, s² of the centred users' ULᵀ,
  /// the factors are ULᵀE/√s and VL⁻¹E√s.
  [[nodiscard]] Split split(const PerSide<SmallMatrix>& moments, const SmallMatrix& weights) const {
    const SmallMatrix users = centring(Side::users, moments.users) * weights;
    const SmallMatrix items = centring(Side::items, moments.items);
    SmallMatrix covariance = items.transposed() * moments.items * items;
    // Any invertible L gives the same product, so a ridge above the sums' rounding costs nothing.
    for (std::size_t lane = 0; lane < covariance.rows(); ++lane) {
      covariance(lane, lane) += 2 * kernels::dependent_pivot * moments.items(lane, lane) + 1e-20;
    }
    const Cholesky root(covariance);
    const SmallMatrix scaled = users * root.upper().transposed();
    const Eigenpairs pairs = eigenpairs(scaled.transposed() * moments.users * scaled);
    // The rotations leave the vectors only nearly orthogonal.
    const SmallMatrix basis =
        Cholesky(pairs.vectors * pairs.vectors.transposed()).whiten(pairs.vectors).transposed();

    const PerSide<SmallMatrix> factors{scaled * basis, items * root.back_substitute(basis)};
    // A user's bias is its product with the mean item. An item's is the centred one's with the
    // mean user.
    const PerSide<SmallMatrix> biases{
        weights * moments.items.column(Layout::unit_lane(Side::items)),
        items * (weights * moments.users.column(Layout::unit_lane(Side::users)))};
    Split found{.maps = {}, .weakest_variance = pairs.values[layout.rank - 1]};
    for (const Side side : both_sides) {
      SmallMatrix& map = found.maps[side] = SmallMatrix(2 * rows.width, rows.width);
      map(Layout::unit_lane(side), Layout::unit_lane(side)) = 1;
      for (std::size_t k = 0; k < layout.rank; ++k) {
        const double size = std::pow(pairs.values[k] + 1e-20, side == Side::users ? -0.25 : 0.25);
        for (std::size_t lane = 0; lane < map.rows(); ++lane) {
          map(lane, layout.first_factor() + k) = factors[side](lane, k) * size;
        }
      }
      for (std::size_t lane = 0; lane < map.rows(); ++lane) {
        map(lane, Layout::bias_lane(side)) = biases[side](lane, 0);
      }
    }
    return found;
  }

  /// block = [mean, block] · map
  void combine(Side side, const SmallMatrix& map, Matrix& block, const Workers& workers) const {
    const Matrix floats = map.to_floats();
    const std::size_t width = rows.width;
    for_row_ranges(ranges_[side], workers, [&](std::size_t begin, std::size_t end) {
      Matrix joint = Matrix::unset(end - begin, 2 * width);
      for (std::size_t row = begin; row < end; ++row) {
        std::copy_n(block.row(row), width,
                    std::copy_n(rows.row(row), width, joint.row(row - begin)));
      }
      multiply_rows(joint.row(0), end - begin, floats, block.row(begin));
    });
  }

  PerSide<RowRange> ranges_;
};

}  // namespace swarmlf::detail
