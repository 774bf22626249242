// The Gibbs sampler's schedule. While some entries are held out, it lets the chain settle, chooses
// the rank and the noise weighting, and measures the residuals for the intervals. Then it takes in
// every entry, and averages until more sweeps would hardly change the predictions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "swarmlf/objective/given_features.hpp"
#include "swarmlf/solvers/gibbs/held_out.hpp"
#include "swarmlf/solvers/gibbs/options.hpp"
#include "swarmlf/solvers/gibbs/run.hpp"
#include "swarmlf/solvers/gibbs/summary.hpp"
#include "swarmlf/training/progress.hpp"

namespace swarmlf::detail {

/// What the sampler's caller needs of it.
struct SamplerPlan {
  double crowded_share = constants::crowded_share;
  double slack = 1;  ///< multiplies the tolerances of averaging
  bool keep_validated_rows = false;
  Forecasts forecasts = {};
};

class Sampler {
 public:
  Sampler(const Problem& problem, const GibbsOptions& options, const SamplerPlan& plan,
          const Workers& workers, Log& log)
      : problem_(problem),
        options_(options),
        plan_(plan),
        workers_(workers),
        log_(log),
        held_out_(problem.matrix, workers),
        lists_(problem.matrix.tiles, problem.matrix.row_count(), workers),
        run_(Chain(problem, lists_, checked_rank(options.rank > 0 ? options.rank : first_rank),
                   first_weighting(), options.random_state),
             [this](const Chain& chain, const Block& block) { report(chain, block); }) {
    run_.chain.observe(Part::training, with_forecasts(problem.features, plan_.forecasts), workers);
    // With hardly more entries than rows, none can be held out, and factors would fit them all.
    if (!validating() && problem.matrix.tiles.entries.size() < 2 * problem.matrix.row_count())
      run_.chain.noise.set_floor(chain().noise.variance());
    if (problem.matrix.tiles.extras.contains(Column::time))
      drifts_.emplace(problem.matrix, lists_, workers);
  }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  /// With `refit`, the held-out entries are trained on in the end.
  Stop sample(bool refit) {
    tune();
    if (refit && validating()) {
      converge(constants::validating_goal);
      assess();
      include_validation();
    }
    // Nothing would now show that a falling noise is overfitting.
    if (!validating()) run_.chain.noise.limit_fall(constants::unsettled_noise);
    return options_.sweeps > 0 ? average_exactly(options_.sweeps) : converge(constants::final_goal);
  }

  /// Call it after `sample`, even if that was cancelled, and before what follows.
  void finish() {
    run_.salvage(workers_);
    if (validating()) assess();
  }

  [[nodiscard]] const Average& average() const { return run_.average(); }
  [[nodiscard]] const Chain& chain() const { return run_.chain; }
  /// The mean rows before the held-out entries were taken in; empty unless they were to be kept.
  [[nodiscard]] const Matrix& validated_rows() const { return validated_rows_; }
  /// What the drifts then added to the held-out entries' scores.
  [[nodiscard]] const Array<float>& validated_shifts() const { return validated_shifts_; }
  /// Infinite if nothing was held out.
  [[nodiscard]] double validation_error() const { return validation_error_; }

  [[nodiscard]] Posterior posterior() const {
    Posterior found = calibrated();
    scale_noise(found, 1, problem_.matrix, chain().part, workers_);
    found.quantiles = quantiles_;
    return found;
  }

  /// In the order of the ids. Empty unless the entries' times help.
  [[nodiscard]] std::optional<Drift> drift() const {
    if (!chain().drifts()) return std::nullopt;
    Drift found =
        drifts_->summary(chain().drift_inputs(average().rows), problem_.row_of_index.users);
    found.narrowing = narrowing_;
    return found;
  }

  [[nodiscard]] Settings tuned() const {
    Settings chosen{{"rank", chain().rank()},
                    {"sweeps", average().sweeps},
                    {"noise_weighting", chain().noise.weighting()}};
    if (drifts_) chosen["use_times"] = chain().drifts();
    return chosen;
  }

 private:
  /// With the biases, these fill rows of 32 and 128 lanes.
  static constexpr std::size_t first_rank = 30;
  static constexpr std::size_t widest_rank = 126;

  [[nodiscard]] std::size_t checked_rank(std::size_t rank) const {
    // Two runs' draws and averages, a block, and the partners in white coordinates.
    constexpr std::size_t matrices = 6;
    const std::size_t width = Layout{.rank = rank, .biases = true}.width();
    require_memory(
        static_cast<double>(problem_.matrix.row_count() * matrices * width * sizeof(float)),
        "sampling at rank " + std::to_string(rank));
    return rank;
  }

  [[nodiscard]] double first_weighting() const {
    if (!std::isnan(options_.noise_weighting)) return options_.noise_weighting;
    return weighting_for(problem_.matrix.tiles.of(Part::training), workers_);
  }

  [[nodiscard]] bool validating() const {
    return chain().part == Part::training && !problem_.matrix.tiles.of(Part::validation).empty();
  }

  /// The chain's own noise leaves out what surplus factors stand in for, and drifts against the
  /// levels. So it is scaled until the posterior expects the errors that were measured.
  [[nodiscard]] Posterior calibrated() const {
    constexpr int rounds = 4;
    Posterior found = Summary(chain(), average(), workers_).posterior();
    scale_noise(found, 1, problem_.matrix, Part::training, workers_);
    for (int round = 0; round < rounds && std::isfinite(absolute_error_); ++round) {
      const double ratio = absolute_error_ / held_out_.expected_error(found);
      scale_noise(found, ratio * ratio, problem_.matrix, Part::training, workers_);
    }
    return found;
  }

  /// Runs a block. On thin rows, or values that are mostly the same, factors can stand in for ever
  /// more of the noise. So it is held near the held-out error, the nearer the less they gain there.
  void advance(std::size_t sweeps = constants::block_sweeps) {
    run_.advance(workers_, sweeps);
    if (!validating()) return;
    shift_held_out();
    follow_held_out_error();
    const std::vector<double> errors = as_noise(held_out_.squared_errors(average().rows));
    const std::vector<double> bias_errors = as_noise(held_out_.squared_errors(problem_.biases));
    const double left = mean_of(errors) / mean_of(bias_errors);
    const auto& least = left < 1 ? errors : bias_errors;
    NoiseLevels& noise = run_.chain.noise;
    const double found = noise.weighted_mean(problem_.matrix.tiles.of(Part::validation), least);
    const bool helps = clearly_exceed(bias_errors, errors);
    if (!overfits_ && !helps && noise.weighted_variance() < constants::overfitted_noise * found) {
      overfits_ = true;
      run_.start_again();
    }
    if (overfits_) {
      noise.set_floor(mean_of(least));
    } else if (helps && is_sparse()) {
      noise.set_floor(constants::least_noise_share * left * left * std::min(found, mean_of(least)));
    }
  }

  /// In a table, some columns may follow exactly from others, while the rest are all noise.
  [[nodiscard]] bool is_sparse() const {
    const TiledMatrix& matrix = problem_.matrix;
    return density_of(matrix.tiles.entries.size(), matrix.rows.users.size(),
                      matrix.rows.items.size()) < constants::table_density;
  }

  /// Outliers would be most of the held-out error, and the chain does not count them as noise.
  [[nodiscard]] std::vector<double> as_noise(std::vector<double> squares) const {
    const double cap = constants::residual_cap * constants::residual_cap * held_out_variance_;
    for (double& square : squares) square = robust_ ? std::min(square, cap) : square;
    return squares;
  }

  void shift_held_out() {
    if (!chain().drifts()) return;
    held_out_.shift(drifts_->on_validation(chain().drift_inputs(average().rows)));
  }

  /// Until the residuals show drifts, the chain is just as it would be without times.
  void look_for_drifts() {
    if (!drifts_ || chain().drifts() || !drifts_->show_in(chain().drift_inputs(average().rows)))
      return;
    run_.chain.follow(*drifts_);
    run_.start_again();
  }

  /// A noise that the factors have absorbed may fall on and on, while the predictions are settled.
  void follow_held_out_error() {
    const double before = held_out_variance_;
    held_out_variance_ = std::pow(held_out_.mean_absolute_error(average().rows), 2);
    const bool absorbed = chain().noise.variance() < constants::absorbed_noise * held_out_variance_;
    if (absorbed && before > 0 && held_out_variance_ > constants::unsettled_noise * before)
      run_.settle();
  }

  /// What a gain is measured against. With few columns the factors stand in for most of the noise,
  /// which the held-out entries still show.
  [[nodiscard]] double error_variance() const {
    return std::max(chain().noise.weighted_variance(), held_out_variance_);
  }

  /// Settles the chain, at a rank whose last factor adds little.
  void tune() {
    while (true) {
      Run before = run_.fork();
      advance();
      look_for_drifts();
      if (!run_.is_settled()) continue;
      if (!is_crowded()) return try_another_weighting(std::move(before));
      run_.widen(checked_rank(2 * chain().rank() + 2));
    }
  }

  [[nodiscard]] bool is_crowded() const {
    const double enough = plan_.crowded_share * error_variance();
    return options_.rank == 0 && chain().rank() < widest_rank &&
           average().weakest_variance > enough;
  }

  /// `rival` repeats the last block under a weighting far from the first one, and takes over if it
  /// predicts clearly better.
  void try_another_weighting(Run rival) {
    if (!std::isnan(options_.noise_weighting) || !validating()) return;
    const double suggested = chain().noise.weighting();
    rival.chain.noise.set_weighting(suggested < constants::low_weighting ? 1 : suggested / 2);
    rival.advance(workers_);
    if (clearly_exceed(held_out_.squared_errors(average().rows),
                       held_out_.squared_errors(rival.average().rows))) {
      run_ = std::move(rival);
    }
  }

  /// The posterior describes the errors of the lasting level, which is all that a newcomer has.
  void assess() {
    shift_held_out();
    validation_error_ = held_out_.error(average().rows);
    const double error_with_times = held_out_.mean_absolute_error(average().rows);
    validated_shifts_ = held_out_.shifts();
    held_out_.shift(Array<float>(validated_shifts_.size(), 0.0F));
    absolute_error_ = held_out_.mean_absolute_error(average().rows);
    if (error_with_times < absolute_error_) narrowing_ = error_with_times / absolute_error_;
    quantiles_ = held_out_.quantiles(average().rows, calibrated());
    if (plan_.keep_validated_rows) validated_rows_ = average().rows;
  }

  void include_validation() {
    const PatternEncoder& pattern = problem_.pattern;
    const PerSide<Features> features = pattern.embeddings.empty()
                                           ? problem_.features
                                           : pattern.features(problem_.matrix, Part::all, workers_);
    run_.chain.observe(Part::all, with_forecasts(features, plan_.forecasts), workers_);
    run_.restart();
  }

  Stop converge(constants::SamplingGoal goal) {
    while (!run_.is_settled() || average().sweeps < goal.most_sweeps) {
      advance();
      const bool judged = run_.is_settled() && average().sweeps >= goal.fewest_sweeps;
      const double allowed = plan_.slack * goal.tolerance * error_variance();
      if (judged && average().sampling_variance < allowed) return Stop::converged;
    }
    return Stop::max_steps;
  }

  Stop average_exactly(std::size_t sweeps) {
    run_.restart();
    for (std::size_t done = 0; done < sweeps; done = run_.is_settled() ? average().sweeps : 0) {
      advance(std::min(constants::block_sweeps, sweeps - done));
    }
    return Stop::max_steps;
  }

  /// The error is that of the block so far. Once nothing is held out, it is the last one measured,
  /// or else the noise.
  void report(const Chain& chain, const Block& block) {
    const double noise = std::sqrt(chain.noise.weighted_variance());
    double error = std::isfinite(validation_error_) ? validation_error_ : noise;
    if (validating()) error = held_out_.error(block.rows, block.sweeps);
    log_.add({{"step", static_cast<double>(log_.history().size() + 1)},
              {"validating", validating() ? 1 : 0},
              {"rank", static_cast<double>(chain.rank())},
              {"noise_weighting", chain.noise.weighting()},
              {"noise", problem_.transform.outward_size(noise)},
              {"error", problem_.transform.outward_size(error)}});
  }

  const Problem& problem_;
  GibbsOptions options_;
  SamplerPlan plan_;
  const Workers& workers_;
  Log& log_;
  HeldOut held_out_;
  RowLists lists_;
  std::optional<Drifts> drifts_;  ///< if the entries have times
  Run run_;
  double held_out_variance_ = 0;  ///< the square of the mean absolute error, which outliers spare
  bool robust_ = has_outliers(problem_);
  bool overfits_ = false;
  Matrix validated_rows_;
  Array<float> validated_shifts_;
  double narrowing_ = 1;
  double validation_error_ = worst_error;
  double absolute_error_ = worst_error;
  ResidualQuantiles quantiles_ = ResidualQuantiles::of({});
};

}  // namespace swarmlf::detail
