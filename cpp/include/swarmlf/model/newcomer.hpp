// A user or item that the model has not seen, placed by one small solve against the fixed factors.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

#include "swarmlf/linalg/small_matrix.hpp"
#include "swarmlf/model/recommend.hpp"

namespace swarmlf::detail {

/// It borrows the model, and never changes it.
class Newcomer {
 public:
  /// `partners` are indices on the other side. Unknown partners and NaN values are passed over,
  /// and a repeated partner keeps its last value.
  Newcomer(const Model& model, Side side, std::span<const std::uint32_t> partners,
           std::span<const double> values)
      : model_(model), side_(side), row_(model.layout.width()) {
    require(partners.size() == values.size(), "ids and values must have the same length");
    std::unordered_set<std::uint32_t> seen(partners.size());
    for (std::size_t at = partners.size(); at-- > 0;) {
      if (partners[at] >= model.sides[other(side)].count() || std::isnan(values[at])) continue;
      const float value = model.scale.inward(values[at]);
      require(std::abs(value) < 1e15F, "values must be finite, and on the scale of those fitted");
      if (!seen.insert(partners[at]).second) continue;
      partners_.push_back(partners[at]);
      values_.push_back(value);
    }
    if (partners_.empty()) {
      std::copy_n(model.sides[side].row(unknown_id), row_.size(), row_.data());
    } else {
      solve();
    }
  }

  [[nodiscard]] const Array<float>& row() const { return row_; }
  [[nodiscard]] std::size_t known_entries() const { return partners_.size(); }

  [[nodiscard]] double predict(std::uint32_t partner) const {
    return model_.scale.outward(
        dot(row_.data(), model_.sides[other(side_)].row(partner), row_.size()));
  }

  /// The best partners on the other side.
  [[nodiscard]] Ranking recommend(const RankOptions& options = {}) const {
    const Query query{row_.data(),
                      options.skip_rated ? partners_ : std::span<const std::uint32_t>()};
    return rank_predictions(model_, other(side_), {&query, 1}, options, 1);
  }

 private:
  /// Minimises the training objective over this row alone. Huber's loss takes a few rounds of
  /// reweighting.
  void solve() {
    const std::size_t count = partners_.size();
    const std::size_t width = row_.size();
    Array<float> centre(width);
    model_.centre(side_, partners_, centre.data());
    Matrix design = Matrix::unset(count, width);
    for (std::size_t at = 0; at < count; ++at) {
      std::copy_n(model_.sides[other(side_)].row(partners_[at]), width, design.row(at));
    }
    const Penalty& penalty = model_.sides[side_].penalty;
    const kernels::Head head = penalty.head(model_.layout, side_);
    const double on_factors = penalty.on_factors(static_cast<double>(count));
    const bool robust = std::isfinite(model_.loss.limit);
    std::vector<float> weights(count, model_.loss.slope);

    std::copy(centre.begin(), centre.end(), row_.begin());
    for (int round = 0; round < (robust ? 6 : 1); ++round) {
      SmallMatrix target(width, 1);
      for (std::size_t at = 0; at < count; ++at) {
        if (round > 0) {
          const float residual = std::abs(values_[at] - dot(row_.data(), design.row(at), width));
          weights[at] =
              model_.loss.slope * model_.loss.limit / std::max(residual, model_.loss.limit);
        }
        const double pull = weights[at] * (values_[at] - dot(centre.data(), design.row(at), width));
        for (std::size_t lane = 0; lane < width; ++lane)
          target(lane, 0) += pull * design.row(at)[lane];
      }
      SmallMatrix system = cross_product(design, weights.data(), design, {0, count}, 1);
      for (std::size_t lane = 0; lane < width; ++lane) {
        system(lane, lane) += lane < model_.layout.first_factor() ? head.penalty[lane] : on_factors;
        // Cholesky drops a lane with nothing on the diagonal, which holds a constant in place.
        if (lane < lanes && head.is_free[lane] == 0) system(lane, lane) = 0;
      }
      SmallMatrix departure = Cholesky(system).solve(target);
      if (model_.nonnegative) project(system, target, departure);
      for (std::size_t lane = 0; lane < width; ++lane)
        row_[lane] = centre[lane] + static_cast<float>(departure(lane, 0));
    }
  }

  /// Coordinate descent to the best solution with no negative factor.
  static void project(const SmallMatrix& system, const SmallMatrix& target, SmallMatrix& solution) {
    for (int round = 0; round < 50; ++round) {
      for (std::size_t lane = 0; lane < system.rows(); ++lane) {
        double slack = target(lane, 0);
        for (std::size_t k = 0; k < system.rows(); ++k) slack -= system(lane, k) * solution(k, 0);
        solution(lane, 0) = system(lane, lane) > 0
                                ? std::max(0.0, solution(lane, 0) + slack / system(lane, lane))
                                : 0;
      }
    }
  }

  const Model& model_;
  Side side_;
  Array<float> row_;
  std::vector<std::uint32_t> partners_;
  std::vector<float> values_;
};

}  // namespace swarmlf::detail
