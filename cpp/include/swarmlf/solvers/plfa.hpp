// PLFA: each particle of a swarm is a learning rate, and takes one sweep over the same factors.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <string_view>
#include <vector>

#include "swarmlf/solvers/sgd.hpp"
#include "swarmlf/swarm/swarm.hpp"
#include "swarmlf/training/reg_path.hpp"

namespace swarmlf::detail {

struct PlfaOptions : CommonOptions {
  static constexpr std::string_view kind = "plfa";
  static constexpr std::size_t spare_matrices = 0;

  int n_particles = 5;
  int max_generations = 100;
  double rho = 1;
  double c1 = 2;
  double c2 = 2;
  double max_velocity = 1;
  double min_rate = 0x1p-7;
  double max_rate = 0x1p-5;
  bool anneal =
      true;  ///< a generation goes from its highest rate to its lowest, with a rate for each row
  double reg_decay = 0.96;
  int final_sweeps = 8;

  PlfaOptions() {
    pattern_prior = user_gain = blend = refit = true;
    noise_weighting = 0.2;
    init_low = -0.15;
    init_high = 0.15;
    validation_fraction = automatic;
    patience = 2;
    tol = 1e-4;
  }

  static PlfaOptions paper() {
    PlfaOptions options;
    options.follow_papers(0.03, -0.05, 0.05);
    options.n_particles = 10;
    options.max_generations = 1000;
    options.min_rate = 0x1p-12;
    options.max_rate = 0x1p-8;
    options.anneal = false;
    options.validation_fraction = 0.125;
    options.patience = 3;
    options.tol = 1e-5;
    return options;
  }

  template <class Visit>
  void each(const Visit& visit) {
    CommonOptions::each(visit);
    visit("n_particles", n_particles, allowed::particles);
    visit("max_generations", max_generations, allowed::count);
    visit("rho", rho, allowed::fraction);
    visit("c1", c1, allowed::non_negative);
    visit("c2", c2, allowed::non_negative);
    visit("max_velocity", max_velocity, allowed::non_negative);
    visit("min_rate", min_rate, allowed::positive);
    visit("max_rate", max_rate, Allowed{min_rate});
    visit("anneal", anneal, allowed::flag);
    visit("reg_decay", reg_decay, Allowed{0.01, 1});
    visit("final_sweeps", final_sweeps, allowed::count);
  }
};

class Plfa {
 public:
  Plfa(Training& training, const PlfaOptions& options) : training_(training), options_(options) {
    if (options.anneal) training.objective.use_row_rates(training.part);
  }

  /// Runs generations until the validation error stops improving. An open λ falls as they go.
  Stop search() {
    Swarm swarm({.low = {options_.min_rate},
                 .high = {options_.max_rate},
                 .max_speed = {options_.max_velocity},
                 .particles = static_cast<std::size_t>(options_.n_particles),
                 .rho = options_.rho,
                 .c1 = options_.c1,
                 .c2 = options_.c2,
                 .seed = options_.random_state});
    RegPath path(training_, 0.87, options_.reg_decay);
    for (generation_ = 1; generation_ <= options_.max_generations; ++generation_) {
      swarm.tell(run_generation(swarm.ask()));
      if (std::isfinite(generation_error_) && !path.advance(generation_error_))
        return Stop::converged;
    }
    return Stop::max_steps;
  }

  /// Sweeps at a falling rate from the best factors, at the λ that they were found with.
  void finish(std::size_t sweeps) {
    const Settings tuned = training_.best.tuned;
    training_.objective.set_reg(tuned.at("reg"));
    const double highest = tuned.contains("max_rate") ? tuned.at("max_rate") : options_.max_rate;
    generation_ = 0;
    for (std::size_t done = 0; done < sweeps;) {
      const double rate = 0.7 * highest * fall(done, sweeps);
      const bool last = ++done == sweeps;
      const double error = take_sweep(rate, last);
      if (!std::isfinite(error) || (last && !std::isfinite(training_.consider(error, tuned)))) {
        undo();
        done = 0;
      }
    }
  }

 private:
  std::vector<double> run_generation(const std::vector<Position>& positions) {
    std::vector<std::size_t> order(positions.size());
    std::iota(order.begin(), order.end(), 0);
    if (options_.anneal) {
      std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
        return positions[left] > positions[right];
      });
    }
    std::vector<double> fitness(positions.size(), worst_error);
    generation_error_ = worst_error;
    for (std::size_t turn = 0; turn < order.size(); ++turn) {
      const std::size_t particle = order[turn];
      const bool last = turn + 1 == order.size();
      double rate = positions[particle][0];
      // At ρ = 1 all particles can sit on the upper bound. Meeting a falling rate halfway lets
      // every generation end calm enough to be judged.
      if (options_.anneal) rate = std::sqrt(rate * options_.max_rate * fall(turn, order.size()));
      double error = fitness[particle] = take_sweep(rate, last);
      if (std::isfinite(error) && (last || !options_.anneal)) {
        error = training_.consider(error, {{"learning_rate", caution_ * rate},
                                           {"min_rate", caution_ * options_.min_rate},
                                           {"max_rate", caution_ * options_.max_rate},
                                           {"generations", static_cast<double>(generation_)}});
        generation_error_ = std::min(generation_error_, error);
      }
      if (!std::isfinite(error)) {
        undo();
        generation_error_ = worst_error;
        break;
      }
    }
    return fitness;
  }

  /// Goes from 1 to min_rate / max_rate over `turns`.
  [[nodiscard]] double fall(std::size_t turn, std::size_t turns) const {
    const double progress =
        turns > 1 ? static_cast<double>(turn) / static_cast<double>(turns - 1) : 1;
    return std::pow(options_.min_rate / options_.max_rate, progress);
  }

  /// Returns the sweep's error, which is infinite if it diverged.
  double take_sweep(double rate, bool ends_generation) {
    rate *= caution_;
    const double residual = sweep(training_, rate);
    if (training_.blown_up(residual)) return worst_error;
    ++sweeps_since_prior_;
    if (ends_generation || prior_is_due()) {
      ends_generation ? training_.advance_prior() : training_.refit_prior();
      sweeps_since_prior_ = 0;
    }
    const double error = training_.validating() ? training_.error() : residual;
    if (!std::isfinite(error)) return worst_error;
    training_.log.add({{"step", static_cast<double>(training_.log.history.size() + 1)},
                       {"generation", static_cast<double>(generation_)},
                       {"learning_rate", rate},
                       {"reg", training_.objective.reg()},
                       {"error", training_.outward(error)}});
    return error;
  }

  /// On very sparse data a refit of the prior costs more than a sweep, so it comes less often.
  [[nodiscard]] bool prior_is_due() const {
    const auto cost = static_cast<double>(training_.problem.features.values.size());
    return sweeps_since_prior_ * training_.entry_count() * 2 >= cost;
  }

  void undo() {
    caution_ /= 2;
    require<Diverged>(caution_ > 1e-30,
                      "training diverged at every rate: set standardize=True, or lower reg");
    training_.restore_best();
  }

  Training& training_;
  PlfaOptions options_;
  double caution_ = 1;  ///< multiplies every rate, and halves whenever a sweep diverges
  int generation_ = 0;  ///< 0 in the final sweeps
  double generation_error_ = worst_error;
  int sweeps_since_prior_ = 0;
};

inline Stop train(Training& training, const PlfaOptions& options) {
  return Plfa(training, options).search();
}

inline void resume(Training& training, const PlfaOptions& options, int effort) {
  const Problem& problem = training.problem;
  auto sweeps = static_cast<std::size_t>(effort) * options.final_sweeps;
  // A row with one or two entries moves little in a sweep, and on thin data many rows are new.
  // The robust loss limits how far any row moves.
  if (is_thin(problem.tiles.entries.size(), problem.row_count()) || options.trains_for_mae())
    sweeps *= 2;
  if (problem.has_validation() && !problem.validation_matters()) sweeps = (sweeps + 1) / 2;
  Plfa(training, options).finish(sweeps);
}

}  // namespace swarmlf::detail
