// The pattern prior: a row is shrunk towards Bᵀf, the centre that its pattern features predict.
// B comes from a ridge regression of the rows on their features, weighted by √n.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "swarmlf/base/dense.hpp"
#include "swarmlf/model/layout.hpp"
#include "swarmlf/solvers/problem.hpp"

namespace swarmlf {

/// For each side and feature, the ridge as a multiple of the feature's own weight.
using Ridges = PerSide<Array<double>>;

class Prior {
 public:
  Prior(const Problem& problem, const Layout& layout, PerSide<double> ridge_scale, const Workers& workers)
      : problem_(problem), layout_(layout), ridge_scale_(ridge_scale), workers_(workers),
        features_(problem.features) {}

  [[nodiscard]] bool ready() const { return !ridges_.users.empty(); }
  [[nodiscard]] const Ridges& ridges() const { return ridges_; }

  void set_ridges(const Ridges& ridges) {
    // The number of features can change when the data grows.
    for (const Side side : both_sides) {
      ridges_[side] = Array<double>(features_.width, ridges[side][ridges[side].size() - 1]);
      std::copy_n(ridges[side].begin(), std::min(ridges[side].size(), features_.width), ridges_[side].begin());
    }
    prepare();
  }

  /// Sets the ridges from factors that were fitted without the prior. A feature that explains
  /// them no better than a random direction would gets a ridge that switches it off.
  void weigh_evidence(const Matrix& factors) {
    prepare();
    for (const Side side : both_sides) ridges_[side] = evidence_ridges(side, factors);
    factorise();
  }

  /// Takes the features from every entry, where validation entries add enough to matter.
  void include_validation() {
    part_ = Part::all;
    if (problem_.tiles.of(Part::validation).size() * 50 > problem_.tiles.entries.size()) {
      features_ = problem_.pattern(part_, workers_).features(problem_.votes, problem_.log_counts);
    }
    if (ready()) prepare();
  }

  /// Refits B to `factors`, and writes the centres.
  void refit(const Matrix& factors, Matrix& centres) {
    for (const Side side : both_sides) {
      SmallMatrix map = solver_[side].solve(moments(side, factors));
      if (layout_.biases) {
        for (std::size_t feature = 0; feature < map.rows(); ++feature) {
          map(feature, Layout::unit_lane(side)) = feature == 0 ? 1 : 0;
        }
      }
      maps[side] = map.to_floats();
      multiply(features_, maps[side], centres, problem_.rows[side], workers_);
    }
  }

  PerSide<Matrix> maps;  ///< B, with a row for each feature

 private:
  [[nodiscard]] SmallMatrix moments(Side side, const Matrix& rows) const {
    return cross_product(features_, weights_.data(), rows, problem_.rows[side], workers_);
  }

  void prepare() {
    const Array<float>& counts = problem_.counts(part_);
    weights_ = Array<float>(counts.size());
    std::transform(counts.begin(), counts.end(), weights_.begin(), [](float count) { return std::sqrt(count); });
    for (const Side side : both_sides) gram_[side] = moments(side, features_);
    if (ready()) factorise();
  }

  void factorise() {
    for (const Side side : both_sides) {
      SmallMatrix system = gram_[side];
      for (std::size_t feature = 0; feature < system.rows(); ++feature) {
        const double scale = feature < plain_features ? 1 : ridge_scale_[side];
        system(feature, feature) *= 1 + scale * ridges_[side][feature];
      }
      solver_[side] = Cholesky(system);
    }
  }

  [[nodiscard]] Array<double> evidence_ridges(Side side, const Matrix& factors) const {
    const std::size_t feature_count = features_.width;
    const SmallMatrix loadings = Cholesky(gram_[side]).whiten(moments(side, factors));
    Array<double> explained(feature_count, 0.0);
    double unexplained = 0;
    double rows = 0;
    for (std::size_t row = problem_.rows[side].begin; row < problem_.rows[side].end; ++row) {
      const float* values = factors.row(row);
      double square = dot(values, values, factors.width);
      for (std::size_t lane = 0; lane < layout_.first_factor(); ++lane) square -= values[lane] * values[lane];
      unexplained += weights_[row] * square;
      rows += weights_[row] > 0 ? 1 : 0;
    }
    for (std::size_t feature = 0; feature < feature_count; ++feature) {
      for (std::size_t lane = layout_.first_factor(); lane < factors.width; ++lane) {
        explained[feature] += loadings(feature, lane) * loadings(feature, lane);
      }
      unexplained -= explained[feature];
    }
    const auto features = static_cast<double>(feature_count);
    const double by_chance = unexplained / std::max(rows - features, 1.0);

    // With few rows the features span much of the space, and only weaken the penalty.
    const double crowding = features / rows;
    Array<double> ridges(feature_count, knob("PLAIN", 1) * plain_features / rows);
    // One feature's evidence is noisy, so it is pooled over groups that double in size.
    for (std::size_t begin = plain_features, size = 4; begin < feature_count;) {
      const std::size_t end = std::min(feature_count, begin + size);
      const double mean = std::accumulate(&explained[begin], explained.data() + end, 0.0) / static_cast<double>(end - begin);
      const double excess = by_chance > 0 && crowding < 1 ? mean / by_chance - 1 : 0;
      std::fill(&ridges[begin], ridges.data() + end,
                knob("RFLOOR", 0.1) + knob("RCROWD", 10) * crowding + knob("RMUL", 0.3) / std::max(excess, 1e-3));
      size = end - plain_features;
      begin = end;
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
  PerSide<Cholesky> solver_;
};

}  // namespace swarmlf
