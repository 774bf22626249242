// The loss and the penalties, in the form that kernels take: a term for each row.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "swarmlf/linalg/dense.hpp"
#include "swarmlf/model/layout.hpp"
#include "swarmlf/training/options.hpp"
#include "swarmlf/training/problem.hpp"

namespace swarmlf::detail {

inline Layout layout_for(const Problem& problem, const CommonOptions& options) {
  constexpr int smallest_rank_with_gain = 8;
  Layout layout{static_cast<std::size_t>(options.rank), options.biases,
                options.biases && options.user_gain &&
                    (options.rank == 0 || options.rank >= smallest_rank_with_gain)};
  if (options.rank == 0) {
    layout.rank = natural_width(problem.tiles.entries.size(), problem.row_count()) -
                  layout.first_factor() + (layout.gain ? 1 : 0);
  }
  return layout;
}

class Objective {
 public:
  Objective(const Problem& problem, const CommonOptions& options, const Layout& layout,
            const Workers& workers)
      : problem_(problem),
        options_(options),
        layout_(layout),
        workers_(workers),
        terms_(problem.row_count()),
        unit_penalties_(problem.row_count()) {
    for (const Side side : both_sides) {
      typical_count_[side] = typical_count(side);
      // The baseline counts outliers as noise; the robust loss shrugs them off, so it shrinks less.
      penalty_[side] = {.exponent = options.reg_exponent,
                        .pivot = options.biases ? typical_count_[side] : 1,
                        .bias = options.bias_reg * (options_.trains_for_mae() ? 0.5 : 1) *
                                problem.baseline.penalty[side]};
    }
    count(Part::training);
    follow_noise(options.metric == Metric::rmse ? problem.baseline.deviation
                                                : problem.baseline.mean_absolute);
    set_reg(or_else(options.reg, nominal_share * noise_edge()));
  }

  /// The λ above which pure noise earns no factor. It is the spectral norm of noise under the
  /// weights of the penalty, and gives λ a unit that suits any shape and scale.
  [[nodiscard]] double noise_edge() const {
    const double users = typical_count_.users;
    const double items = typical_count_.items;
    Penalty unit = penalty_.users;
    unit.reg = 1;
    const double on_users = unit.on_factors(users);
    unit.pivot = penalty_.items.pivot;
    return noise_ * (std::sqrt(users) + std::sqrt(items)) /
           std::sqrt(on_users * unit.on_factors(items));
  }

  /// The share of the edge that is best on most data.
  static constexpr double nominal_share = 0.65;

  /// Adapts the loss and the edge to the size of the residuals, measured by the metric.
  void follow_noise(double error) {
    noise_ = std::clamp(error, 1e-4, 1e15);
    if (options_.trains_for_mae()) {
      // Beyond the limit every residual pulls alike, as under the absolute loss, and about as hard
      // as a typical one does under the squared loss.
      loss = {static_cast<float>(noise_ * options_.huber_width),
              static_cast<float>(1.3 / options_.huber_width)};
    } else if (options_.robust_loss && problem_.has_outliers()) {
      // Under the squared loss one huge entry would earn factors of its own, and they would spoil
      // every other prediction in its row and column.
      loss.limit = static_cast<float>(4 * problem_.baseline.deviation);
    }
  }

  [[nodiscard]] double noise() const { return noise_; }

  void set_reg(double reg) {
    penalty_.users.reg = reg;
    penalty_.items.reg = or_else(options_.item_reg, reg);
    for (const Side side : both_sides) {
      const auto factor = static_cast<float>(penalty_[side].reg);
      for (std::size_t row = problem_.rows[side].begin; row < problem_.rows[side].end; ++row) {
        terms_[row].penalty = factor * unit_penalties_[row];
      }
    }
  }

  /// Bases the terms on the entries of `part`.
  void count(Part part) {
    const Array<float>& counts = problem_.counts(part);
    const Array<float>& noise = problem_.baseline.noise_ratios;
    const auto exponent = static_cast<float>(-options_.noise_weighting);
    const double weight_sum =
        workers_.sum(problem_.rows.users.end, row_grain, [&](std::size_t begin, std::size_t end) {
          double sum = 0;
          for (std::size_t user = begin; user < end; ++user) {
            terms_[user].weight = std::pow(noise[user], exponent);
            sum += counts[user] * terms_[user].weight;
          }
          return sum;
        });
    const auto mean_weight =
        static_cast<float>(weight_sum / static_cast<double>(problem_.tiles.of(part).size()));

    for (const Side side : both_sides) {
      Penalty unit = penalty_[side];
      unit.reg = 1;
      for_rows(problem_.rows[side], workers_, [&](std::size_t row) {
        const float count = std::max(counts[row], 1.0F);
        const float weight =
            side == Side::users && exponent != 0 ? terms_[row].weight / mean_weight : 1;
        const float step =
            row_rates_ ? std::min(largest_step, std::sqrt(plain_step_count / count)) : 1;
        unit_penalties_[row] =
            static_cast<float>(unit.on_factors(count)) * std::sqrt(weight) / count;
        terms_[row] = {
            .penalty = 0, .inverse_count = 1 / count, .weight = weight, .step = step / weight};
      });
    }
    set_reg(reg());
  }

  /// A row with many entries gets many updates a sweep, so each can be smaller and less noisy.
  void use_row_rates(Part part) {
    row_rates_ = true;
    count(part);
  }

  [[nodiscard]] double reg() const { return penalty_.users.reg; }
  [[nodiscard]] const PerSide<Penalty>& penalties() const { return penalty_; }

  [[nodiscard]] kernels::Objective on(Matrix& factors, const Matrix& centres) const {
    return {.factors = factors.row(0),
            .centres = centres.empty() ? nullptr : centres.row(0),
            .terms = terms_.data(),
            .width = factors.width,
            .user_head = penalty_.users.head(layout_, Side::users),
            .item_head = penalty_.items.head(layout_, Side::items),
            .loss = loss,
            .factor_pace = row_rates_ ? static_cast<float>(1 / problem_.residual_scale) : 1,
            .prefetch = problem_.rows_are_cold()};
  }

  /// What an SGD update at `rate` does to each row.
  kernels::RowStep* steps(float rate, const kernels::Objective& objective) {
    if (steps_.empty()) steps_ = Array<kernels::RowStep>(terms_.size());
    sum_rows(
        objective,
        [&](kernels::Rows rows) {
          kernels::active().sgd_steps(rows, objective, rate, steps_.data());
          return 0.0;
        },
        entry_grain);
    return steps_.data();
  }

  /// Adds up `task(rows)` over pieces of both sides.
  template <class Task>
  double sum_rows(const kernels::Objective& objective, const Task& task,
                  std::size_t grain = row_grain / 2) const {
    double sum = 0;
    for (const Side side : both_sides) {
      const RowRange rows = problem_.rows[side];
      const kernels::Head* head = side == Side::users ? &objective.user_head : &objective.item_head;
      sum += workers_.sum(rows.size(), grain, [&](std::size_t begin, std::size_t end) {
        return task(kernels::Rows{head, rows.begin + begin, rows.begin + end});
      });
    }
    return sum;
  }

  kernels::Loss loss;

 private:
  static constexpr float plain_step_count =
      300;  ///< the entries of a row that keeps the plain rate
  static constexpr float largest_step = 4;

  /// The geometric mean of n, weighted as the penalty weighs rows.
  [[nodiscard]] double typical_count(Side side) const {
    const RowRange rows = problem_.rows[side];
    double logs = 0;
    double weights = 0;
    for (std::size_t row = rows.begin; row < rows.end; row += rows.size() / 20000 + 1) {
      const float count = std::max(problem_.training_counts[row], 1.0F);
      logs += std::sqrt(count) * std::log(count);
      weights += std::sqrt(count);
    }
    return std::exp(logs / weights);
  }

  const Problem& problem_;
  CommonOptions options_;
  Layout layout_;
  const Workers& workers_;
  PerSide<double> typical_count_;
  PerSide<Penalty> penalty_;
  double noise_ = 1;
  bool row_rates_ = false;
  Array<kernels::RowTerm> terms_;
  Array<kernels::RowStep> steps_;
  Array<float> unit_penalties_;  ///< per entry, at λ = 1
};

}  // namespace swarmlf::detail
