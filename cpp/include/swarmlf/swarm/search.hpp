// A swarm over named settings, with ask and tell. It does not care where the trials run.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "swarmlf/base/settings.hpp"
#include "swarmlf/swarm/swarm.hpp"
#include "swarmlf/training/progress.hpp"

namespace swarmlf::detail {

struct SearchOptions {
  static constexpr std::string_view kind = "the search";

  int n_particles = 8;
  int max_generations = 5;
  int search_patience = 3;
  double inertia = 0.5;
  double c1 = 1.5;
  double c2 = 1.5;
  double max_velocity = 0.3;

  template <class Visit>
  void each(const Visit& visit) {
    visit(n_particles, {"n_particles", "Trials in a generation", allowed::particles});
    visit(max_generations, {"max_generations", "The most generations", allowed::count});
    visit(search_patience,
          {"search_patience", "Stop after this many generations without a gain", allowed::count});
    visit(inertia, {"inertia", "The share of its velocity that a particle keeps. None draws it",
                    Allowed{0, 2}.or_automatic()});
    visit(c1, {"c1", "The pull towards a particle's own best"});
    visit(c2, {"c2", "The pull towards the swarm's best"});
    visit(max_velocity,
          {"max_velocity", "The largest move, as a share of each range", allowed::fraction});
  }

  void check() const {}
};

/// One fit at one position.
struct Trial {
  double error = worst_error;  ///< on the validation entries, in the caller's units
  int steps = 0;
  double seconds = 0;
  Stop stop = Stop::diverged;
};

class Search {
 public:
  Search(Ranges ranges, const SearchOptions& options, std::uint64_t seed)
      : ranges_(std::move(ranges)),
        options_(options),
        swarm_(swarm_options(seed)),
        patience_(options.search_patience, least_gain),
        start_(ask().front()) {}

  [[nodiscard]] bool done() const { return stalled_ || generation_ >= options_.max_generations; }
  [[nodiscard]] Stop stop() const {
    if (stalled_) return Stop::converged;
    return done() ? Stop::max_steps : Stop::cancelled;
  }
  [[nodiscard]] const Ranges& ranges() const { return ranges_; }

  /// The best position if it gains more than `margin` of the first one's error, or else the first.
  [[nodiscard]] Settings best(double margin = 0) const {
    return gains(margin) ? settings_at(swarm_.best_position()) : start_;
  }
  [[nodiscard]] double best_error(double margin = 0) const {
    return gains(margin) ? swarm_.best_fitness() : start_error_;
  }

  /// The settings of this generation's trials.
  [[nodiscard]] std::vector<Settings> ask() const {
    std::vector<Settings> generation;
    for (const Position& position : swarm_.ask()) generation.push_back(settings_at(position));
    return generation;
  }

  /// Takes the trials in the order of `ask`, and writes a row of `log` for each.
  void tell(const std::vector<Trial>& trials, Log& log) {
    const std::vector<Settings> asked = ask();
    std::vector<double> fitness(trials.size());
    std::transform(trials.begin(), trials.end(), fitness.begin(),
                   [](const Trial& trial) { return trial.error; });
    swarm_.tell(fitness);
    if (++generation_ == 1) start_error_ = fitness.front();
    stalled_ = patience_.exhausted(swarm_.best_fitness());
    for (std::size_t particle = 0; particle < trials.size(); ++particle) {
      const Trial& trial = trials[particle];
      Record record{{"generation", generation_}, {"particle", static_cast<double>(particle)}};
      for (const auto& [name, range] : ranges_) record.emplace_back(name, asked[particle].at(name));
      record.insert(record.end(), {{"error", trial.error},
                                   {"steps", trial.steps},
                                   {"seconds", trial.seconds},
                                   {"stop_reason", static_cast<double>(trial.stop)}});
      log.add(record);
    }
  }

 private:
  static constexpr double least_gain = 1e-5;

  [[nodiscard]] bool gains(double margin) const {
    return swarm_.best_fitness() < start_error_ * std::max(1 - margin, 0.0);
  }

  static double to_axis(const Range& range, double value) {
    return range.logarithmic ? std::log(value) : value;
  }

  [[nodiscard]] SwarmOptions swarm_options(std::uint64_t seed) const {
    require(!ranges_.empty(), "a search needs at least one range");
    SwarmOptions swarm{.low = {},
                       .high = {},
                       .max_speed = {},
                       .particles = static_cast<std::size_t>(options_.n_particles),
                       .c1 = options_.c1,
                       .c2 = options_.c2,
                       .inertia = options_.inertia,
                       .seed = seed};
    Position start;
    for (const auto& [name, range] : ranges_) {
      require(range.low <= range.high && (range.low > 0 || !range.logarithmic),
              "the range of " + name + " needs low <= high, and low > 0 on a log scale");
      swarm.low.push_back(to_axis(range, range.low));
      swarm.high.push_back(to_axis(range, range.high));
      swarm.max_speed.push_back(options_.max_velocity * (swarm.high.back() - swarm.low.back()));
      if (!std::isnan(range.start))
        start.push_back(to_axis(range, std::clamp(range.start, range.low, range.high)));
    }
    if (start.size() == ranges_.size()) swarm.starts = {start};
    return swarm;
  }

  [[nodiscard]] Settings settings_at(const Position& position) const {
    Settings settings;
    for (std::size_t axis = 0; axis < ranges_.size(); ++axis) {
      const auto& [name, range] = ranges_[axis];
      const double place = range.logarithmic ? std::exp(position[axis]) : position[axis];
      const double value = std::clamp(place, range.low, range.high);
      settings[name] = range.whole ? std::round(value) : value;
    }
    return settings;
  }

  Ranges ranges_;
  SearchOptions options_;
  Swarm swarm_;
  Patience patience_;
  Settings start_;
  double start_error_ = worst_error;
  int generation_ = 0;
  bool stalled_ = false;
};

}  // namespace swarmlf::detail
