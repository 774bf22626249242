// The pattern prior: a row is shrunk towards Bᵀf, the centre that its pattern features predict.
// B comes from a ridge regression of the rows on their features, weighted by √n.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "swarmlf/linalg/cholesky.hpp"
#include "swarmlf/linalg/dense.hpp"
#include "swarmlf/model/layout.hpp"
#include "swarmlf/training/problem.hpp"

namespace swarmlf::detail {

/// For each side and feature, the ridge for the factors and then that for the bias, as multiples of
/// the feature's own weight.
using Ridges = PerSide<Array<double>>;

class Prior {
 public:
  Prior(const Problem& problem, const Layout& layout, PerSide<double> ridge_scale,
        const Workers& workers)
      : problem_(problem),
        layout_(layout),
        ridge_scale_(ridge_scale),
        workers_(workers),
        features_(problem.features) {}

  [[nodiscard]] bool ready() const { return !ridges_.users.empty(); }
  [[nodiscard]] const Ridges& ridges() const { return ridges_; }

  void set_ridges(const Ridges& ridges) {
    // The number of features can change when the data grows.
    for (const Side side : both_sides) {
      ridges_[side] = Array<double>(2 * features_.width, ridges[side][ridges[side].size() - 1]);
      std::copy_n(ridges[side].begin(), std::min(ridges[side].size(), ridges_[side].size()),
                  ridges_[side].begin());
    }
    prepare();
  }

  /// Sets the ridges from factors that were fitted without the prior. A feature that explains
  /// them no better than a random direction would gets a ridge that switches it off. Later calls
  /// judge only such features again: one that is on has shaped the factors, and would vouch for
  /// itself.
  void weigh_evidence(const Matrix& factors) {
    constexpr double switched_off = 3;
    if (!ready()) prepare();
    for (const Side side : both_sides) {
      Array<double> found = evidence_ridges(side, factors);
      for (std::size_t at = 0; at < ridges_[side].size(); ++at) {
        if (ridges_[side][at] < switched_off) found[at] = ridges_[side][at];
      }
      ridges_[side] = found;
    }
    factorise();
  }

  /// Takes the features from every entry, where validation entries add enough to matter.
  void include_validation() {
    part_ = Part::all;
    if (problem_.validation_matters()) {
      features_ = problem_.pattern(part_, workers_).features(problem_.votes, problem_.log_counts);
    }
    if (ready()) prepare();
  }

  /// Refits B to `factors`, and writes the centres.
  void refit(const Matrix& factors, Matrix& centres) {
    for (const Side side : both_sides) {
      const SmallMatrix sums = moments(side, factors);
      SmallMatrix map = solvers_[side][factor_lanes].solve(sums);
      if (layout_.biases) {
        const SmallMatrix bias_map =
            solvers_[side][bias_lane].solve(sums.column(Layout::bias_lane(side)));
        for (std::size_t feature = 0; feature < map.rows(); ++feature) {
          map(feature, Layout::bias_lane(side)) = bias_map(feature, 0);
          map(feature, Layout::unit_lane(side)) = feature == 0 ? 1 : 0;
        }
      }
      maps[side] = map.to_floats();
      multiply(features_, maps[side], centres, problem_.rows[side], workers_);
    }
  }

  PerSide<Matrix> maps;  ///< B, with a row for each feature

 private:
  enum Lanes : std::uint8_t { factor_lanes, bias_lane };

  [[nodiscard]] SmallMatrix moments(Side side, const Matrix& rows) const {
    return cross_product(features_, weights_.data(), rows, problem_.rows[side], workers_);
  }

  void prepare() {
    const Array<float>& counts = problem_.counts(part_);
    weights_ = Array<float>(counts.size());
    std::transform(counts.begin(), counts.end(), weights_.begin(),
                   [](float count) { return std::sqrt(count); });
    for (const Side side : both_sides) {
      gram_[side] = moments(side, features_);
      filled_rows_[side] = static_cast<double>(
          std::count_if(&counts[problem_.rows[side].begin], counts.data() + problem_.rows[side].end,
                        [](float count) { return count > 0; }));
    }
    if (ready()) factorise();
  }

  void factorise() {
    for (const Side side : both_sides) {
      for (const Lanes group : {factor_lanes, bias_lane}) {
        SmallMatrix system = gram_[side];
        for (std::size_t feature = 0; feature < system.rows(); ++feature) {
          const double scale = feature < plain_features ? 1 : ridge_scale_[side];
          system(feature, feature) *= 1 + scale * ridges_[side][2 * feature + group];
        }
        solvers_[side][group] = Cholesky(system);
      }
    }
  }

  /// How much of some lanes of `factors` each feature explains, as a multiple of what a random
  /// direction would.
  [[nodiscard]] std::vector<double> explained(Side side, const Matrix& factors,
                                              const SmallMatrix& loadings, std::size_t first_lane,
                                              std::size_t end_lane) const {
    double rest = 0;
    for (std::size_t row = problem_.rows[side].begin; row < problem_.rows[side].end; ++row) {
      const float* values = factors.row(row);
      rest += weights_[row] * std::transform_reduce(values + first_lane, values + end_lane,
                                                    values + first_lane, 0.0F);
    }
    std::vector<double> shares(features_.width);
    for (std::size_t feature = 0; feature < shares.size(); ++feature) {
      for (std::size_t lane = first_lane; lane < end_lane; ++lane)
        shares[feature] += loadings(feature, lane) * loadings(feature, lane);
      rest -= shares[feature];
    }
    const double spare_rows = filled_rows_[side] - static_cast<double>(shares.size());
    for (double& share : shares) share = rest > 0 && spare_rows > 0 ? share * spare_rows / rest : 0;
    return shares;
  }

  [[nodiscard]] Array<double> evidence_ridges(Side side, const Matrix& factors) const {
    const std::size_t count = features_.width;
    const SmallMatrix loadings = Cholesky(gram_[side]).whiten(moments(side, factors));
    const std::size_t bias = Layout::bias_lane(side);
    const std::array shares{
        explained(side, factors, loadings, layout_.first_factor(), layout_.used_lanes()),
        explained(side, factors, loadings, bias, bias + 1)};
    // With few rows the features span much of the space, and only weaken the penalty.
    const double floor = 0.1 + 14 * static_cast<double>(count) / filled_rows_[side];

    Array<double> ridges(2 * count, 20 / filled_rows_[side]);
    // One feature's evidence is noisy, so it is pooled over groups that double in size.
    for (std::size_t begin = plain_features, end = begin + 4; begin < count;
         begin = std::exchange(end, std::min(count, 2 * end - plain_features))) {
      const auto size = static_cast<double>(end - begin);
      const auto excess = [&](Lanes group) {
        return std::accumulate(&shares[group][begin], shares[group].data() + end, 0.0) / size - 1;
      };
      // Factors are still half learned and understate the evidence. Biases do not, but one lane
      // passes chance by a standard error too easily.
      const double on_factors = floor + 0.15 / std::max(excess(factor_lanes), 1e-3);
      const double on_bias =
          floor / 4 + 1 / std::max(excess(bias_lane) - std::sqrt(2 / size), 1e-3);
      for (std::size_t feature = begin; feature < end; ++feature) {
        ridges[2 * feature + factor_lanes] = on_factors;
        ridges[2 * feature + bias_lane] = on_bias;
      }
    }
    return ridges;
  }

  const Problem& problem_;
  Layout layout_;
  PerSide<double> ridge_scale_;
  const Workers& workers_;
  Part part_ = Part::training;
  Matrix features_;
  Array<float> weights_;
  Ridges ridges_;
  PerSide<SmallMatrix> gram_;
  PerSide<double> filled_rows_;
  PerSide<std::array<Cholesky, 2>> solvers_;
};

}  // namespace swarmlf::detail
