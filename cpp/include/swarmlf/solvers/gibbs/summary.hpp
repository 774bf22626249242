// Sums up a chain and its average as a Posterior, whose rows are in the order of the problem.
#pragma once

#include <algorithm>
#include <cstddef>

#include "swarmlf/model/posterior.hpp"
#include "swarmlf/solvers/gibbs/average.hpp"
#include "swarmlf/solvers/gibbs/chain.hpp"

namespace swarmlf::detail {

class Summary {
 public:
  Summary(const Chain& chain, const Average& average, const Workers& workers)
      : matrix_(chain.matrix()),
        chain_(chain),
        average_(average),
        workers_(workers),
        counts_(matrix_.counts(chain.part)),
        entries_(static_cast<double>(matrix_.tiles.of(chain.part).size())) {}

  /// It has no quantiles yet, and every row has the variance of an unknown id.
  [[nodiscard]] Posterior posterior() const {
    return {.sides = {.users = side_of(Side::users), .items = side_of(Side::items)},
            .noise = chain_.noise.variance(),
            .weighted_noise = chain_.noise.weighted_variance(),
            .weighting = chain_.noise.weighting(),
            .quantiles = {}};
  }

 private:
  /// The mean of leftᵀright over the entries.
  [[nodiscard]] SmallMatrix moments(const Matrix& left, const Matrix& right, Side side) const {
    SmallMatrix sums = cross_product(left, counts_.data(), right, matrix_.rows[side], workers_);
    for (std::size_t lane = 0; lane < sums.rows(); ++lane) sums.scale_row(lane, 1 / entries_);
    return sums;
  }

  [[nodiscard]] PosteriorSide side_of(Side side) const {
    const RowRange rows = matrix_.rows[side];
    const SmallMatrix colour = chain_.prior_colour(side, workers_) * to_average(side);
    const SmallMatrix partners = moments(average_.rows, average_.rows, other(side));
    const Eigenpairs directions = eigenpairs(colour * partners * colour.transposed());
    Array<float> noise_ratios(rows.size() + 1, 1.0F);
    std::copy_n(&average_.noise_ratios[rows.begin], rows.size(), noise_ratios.begin());
    return {.noise_ratios = noise_ratios,
            .variances = Array<float>(rows.size() + 1, static_cast<float>(stranger_variance(side))),
            .colour = colour.to_floats(),
            .spectrum = Array<double>::copy_of(directions.values),
            .noise_shape = chain_.noise.shape(side)};
  }

  /// The map from a step in the chain's lanes to the step in the average's lanes that changes the
  /// predictions most alike: a regression of the chain's partners on the average's.
  [[nodiscard]] SmallMatrix to_average(Side side) const {
    constexpr double ridge = 1e-9;  // for factors that have faded to nothing
    SmallMatrix products = moments(average_.rows, average_.rows, other(side));
    for (std::size_t lane = 0; lane < products.rows(); ++lane) products(lane, lane) += ridge;
    // Cholesky drops a lane with nothing on the diagonal, and so the constant does not move.
    products(Layout::unit_lane(side), Layout::unit_lane(side)) = 0;
    return Cholesky(products).solve(moments(average_.rows, chain_.rows, other(side))).transposed();
  }

  /// Nothing is known of an unknown id, not even its features, so v is the variance over all rows.
  [[nodiscard]] double stranger_variance(Side side) const {
    const SmallMatrix partners = moments(chain_.rows, chain_.rows, other(side));
    const SmallMatrix own = moments(chain_.rows, chain_.rows, side);
    // The average's constant lane picks out the mean row.
    const SmallMatrix mean =
        moments(chain_.rows, average_.rows, side).column(Layout::unit_lane(side));
    double variance = 0;
    for (std::size_t lane = 0; lane < own.rows(); ++lane) {
      for (std::size_t k = 0; k < own.rows(); ++k) {
        variance += (own(lane, k) - mean(lane, 0) * mean(k, 0)) * partners(lane, k);
      }
    }
    return std::max(variance, 0.0);
  }

  const TiledMatrix& matrix_;
  const Chain& chain_;
  const Average& average_;
  const Workers& workers_;
  const Array<float>& counts_;
  double entries_;
};

/// Multiplies the noise by `factor`, and sets each row's variance from its entries in `part`.
inline void scale_noise(Posterior& posterior, double factor, const TiledMatrix& matrix, Part part,
                        const Workers& workers) {
  constexpr double least = 1e-14;  // keeps it positive where every residual is zero
  posterior.noise = std::max(posterior.noise * factor, least);
  posterior.weighted_noise = std::max(posterior.weighted_noise * factor, least);
  for (const Side side : both_sides) {
    PosteriorSide& own = posterior.sides[side];
    Array<float> variances = Array<float>::copy_of(own.variances);
    for_rows(matrix.rows[side], workers, [&](std::size_t row) {
      const double variance = own.variance_given(matrix.counts(part)[row], posterior.noise);
      variances[row - matrix.rows[side].begin] = static_cast<float>(variance);
    });
    own.variances = variances;
  }
}

}  // namespace swarmlf::detail
