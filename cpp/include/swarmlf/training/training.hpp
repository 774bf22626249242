// The state that every solver works on: factors, objective and prior, and the best factors so far.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "swarmlf/linalg/dense.hpp"
#include "swarmlf/objective/blend.hpp"
#include "swarmlf/objective/objective.hpp"
#include "swarmlf/objective/prior.hpp"
#include "swarmlf/training/problem.hpp"
#include "swarmlf/training/progress.hpp"

namespace swarmlf::detail {

/// Factors, with what was chosen on the way to them.
struct Snapshot {
  Matrix factors;
  Ridges ridges;
  Blend blend;
  double noise = 1;
  Settings tuned;
  double error = worst_error;  ///< in the units of the tiles
  Part part = Part::training;  ///< what they were trained on
};

class Training {
 public:
  /// `spare_matrices` is how many more of the factors' size the solver will allocate.
  Training(const Problem& problem, const CommonOptions& options, const Workers& workers, Log& log,
           std::size_t spare_matrices)
      : problem(problem),
        options(options),
        workers(workers),
        log(log),
        layout(layout_for(problem, options)),
        objective(problem, options, layout, workers) {
    const bool centred = options.pattern_prior || options.blend || layout.gain;
    require_memory(static_cast<double>((2 + (centred ? 1 : 0) + spare_matrices) *
                                       problem.row_count() * layout.width() * sizeof(float)),
                   "a fit at rank " + std::to_string(layout.rank));
    factors = Matrix::unset(problem.row_count(), layout.width());
    best.factors = Matrix::unset(problem.row_count(), layout.width());
    if (centred) centres = Matrix::unset(problem.row_count(), layout.width());
    if (options.pattern_prior) {
      prior.emplace(problem, layout,
                    PerSide<double>{options.user_prior_ridge, options.item_prior_ridge}, workers);
    }
    initialise();
  }

  /// Continues from other factors of the same problem.
  void start_from(const Snapshot& start) {
    copy_rows(start.factors, best.factors, workers);
    best = {best.factors, start.ridges, start.blend, start.noise, start.tuned, worst_error};
    if (prior && !start.ridges.users.empty()) prior->set_ridges(start.ridges);
    fresh = false;
    restore_best();
  }

  /// Trains on the validation entries too from here on.
  void include_validation() {
    part = Part::all;
    objective.count(part);
    if (prior) prior->include_validation();
    restore_best();
    if (layout.biases) place_new_biases();
  }

  [[nodiscard]] bool validating() const {
    return part == Part::training && problem.has_validation();
  }
  [[nodiscard]] double entry_count() const {
    return static_cast<double>(problem.tiles.of(part).size());
  }
  [[nodiscard]] kernels::Objective kernel_objective() { return objective.on(factors, centres); }

  /// The metric on unclipped predictions: of the validation entries, or else of those trained on.
  [[nodiscard]] double error() const {
    return measure([this](std::span<const Entry> entries, float* scores) {
      kernels::active().score(entries, factors.row(0), factors.row(0), factors.width, scores);
    });
  }

  /// The error with no factors at all.
  [[nodiscard]] double plateau() const {
    return measure(
        [&biases = problem.baseline.biases](std::span<const Entry> entries, float* scores) {
          for (const Entry& entry : entries) *scores++ = biases[entry.user] + biases[entry.item];
        });
  }

  /// Whether a root mean square residual is beyond anything that training should produce.
  [[nodiscard]] bool blown_up(double residual) const {
    const double start = std::max(std::abs(options.init_low), std::abs(options.init_high));
    return !(residual < 10 * (std::max(problem.baseline.deviation, 1.0) +
                              start * start * static_cast<double>(layout.rank)));
  }

  /// Keeps the factors if they are the best so far, or the latest where nothing validates them.
  /// Returns their error, after blending; it is infinite if they are not fit to keep.
  double consider(double error, Settings tuned) {
    Blend blend = best.blend;
    if (validating() && options.blend && layout.biases) {
      const BlendFit fit(problem.tiles.of(Part::validation), factors, centres, options.metric,
                         workers);
      blend = fit.blend();
      error = fit.error();
    }
    // Few validation entries show gains by luck, and the earlier factors are the safer ones.
    const double luck = options.blend ? problem.luck() : 0;
    if (validating() && error > best.error * (1 - luck)) return error;
    if (!std::isfinite(error) || !all_finite()) return worst_error;
    copy_rows(factors, best.factors, workers);
    tuned["reg"] = objective.reg();
    best = {best.factors,     prior ? prior->ridges() : Ridges{},          blend, objective.noise(),
            std::move(tuned), part == Part::training ? error : best.error, part};
    return error;
  }

  void restore_best() {
    copy_rows(best.factors, factors, workers);
    objective.follow_noise(best.noise);
    refit_prior();
  }

  /// Switches the prior on, once the factors show what the pattern is worth, and refits it.
  void advance_prior() {
    // Faint structure takes a while to show, so the evidence is weighed again now and then.
    if (prior && (!prior->ready() ||
                  (fresh && part == Part::training && std::has_single_bit(++prior_rounds_))))
      prior->weigh_evidence(factors);
    refit_prior();
  }

  void refit_prior() {
    if (!prior || !prior->ready()) return;
    prior->refit(factors, centres);
    // No entry pulls on these rows, so nothing else would move them to their centres.
    const Array<float>& counts = problem.counts(part);
    for_rows({0, counts.size()}, workers, [&](std::size_t row) {
      if (counts[row] == 0) std::copy_n(centres.row(row), factors.width, factors.row(row));
    });
  }

  /// An error in the caller's units.
  [[nodiscard]] double outward(double error) const { return error * problem.scale.unit; }

  const Problem& problem;
  const CommonOptions options;
  const Workers& workers;
  Log& log;
  const Layout layout;
  Objective objective;
  std::optional<Prior> prior;
  Part part = Part::training;
  bool fresh = true;  ///< whether training started from random factors
  Matrix factors;
  Matrix centres;  ///< empty where every centre is zero
  Snapshot best;

 private:
  void initialise() {
    const double size = std::sqrt(problem.residual_scale);
    for (const Side side : both_sides) {
      for_rows(problem.rows[side], workers, [&](std::size_t row) {
        float* values = factors.row(row);
        layout.make_neutral(side, values);
        if (!centres.empty()) layout.make_neutral(side, centres.row(row));
        if (layout.biases) values[Layout::bias_lane(side)] = problem.baseline.biases[row];
        if (problem.training_counts[row] == 0) return;
        Random random(options.random_state, Stream::factors, row);
        std::generate(values + layout.first_factor(), values + layout.used_lanes(), [&] {
          return static_cast<float>(size * random.uniform(options.init_low, options.init_high));
        });
      });
    }
    copy_rows(factors, best.factors, workers);
    best.noise = objective.noise();
    best.tuned["reg"] = objective.reg();
  }

  /// A row with only validation entries has no bias yet, and a few sweeps would not get it there.
  void place_new_biases() {
    for (const Side side : both_sides) {
      Array<float> sums(problem.row_count(), 0.0F);
      for (const Entry& entry : problem.tiles.of(Part::validation)) {
        if (problem.training_counts[row_of(entry, side)] > 0) continue;
        sums[row_of(entry, side)] +=
            entry.value - dot(factors.row(entry.user), factors.row(entry.item), factors.width);
      }
      const auto penalty = static_cast<float>(objective.penalties()[side].bias);
      for (std::size_t row = problem.rows[side].begin; row < problem.rows[side].end; ++row) {
        factors.row(row)[Layout::bias_lane(side)] +=
            sums[row] / (problem.all_counts[row] + penalty);
      }
    }
  }

  template <class Score>
  [[nodiscard]] double measure(const Score& score) const {
    constexpr std::size_t batch = 2048;
    const std::span<const Entry> entries = problem.tiles.of(validating() ? Part::validation : part);
    const bool squared = options.metric == Metric::rmse;
    const double sum = workers.sum(entries.size(), batch, [&](std::size_t begin, std::size_t end) {
      std::array<float, batch> scores;  // NOLINT(*-member-init)
      score(entries.subspan(begin, end - begin), scores.data());
      double part_sum = 0;
      for (std::size_t at = begin; at < end; ++at) {
        const double residual = entries[at].value - scores[at - begin];
        part_sum += squared ? residual * residual : std::abs(residual);
      }
      return part_sum;
    });
    const double mean = sum / static_cast<double>(entries.size());
    return squared ? std::sqrt(mean) : mean;
  }

  /// Finite, and small enough that no product of two rows overflows.
  [[nodiscard]] bool all_finite() const {
    return workers.sum(factors.rows(), row_grain, [&](std::size_t begin, std::size_t end) {
      return dot(factors.row(begin), factors.row(begin), (end - begin) * factors.width);
    }) < 1e30;
  }

  unsigned prior_rounds_ = 1;
};

}  // namespace swarmlf::detail
