// A swarm over named settings, with ask and tell. It does not care where the trials run.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "swarmlf/swarm/swarm.hpp"
#include "swarmlf/training/options.hpp"
#include "swarmlf/training/progress.hpp"

namespace swarmlf::detail {

struct Range {
  std::string name;
  double low;
  double high;
  bool logarithmic = false;
  bool whole = false;
  double start = automatic;  ///< of the first particle; used if every range has one

  [[nodiscard]] double to_axis(double value) const { return logarithmic ? std::log(value) : value; }
  [[nodiscard]] double from_axis(double position) const {
    const double value = std::clamp(logarithmic ? std::exp(position) : position, low, high);
    return whole ? std::round(value) : value;
  }
};

struct SearchOptions {
  int n_particles = 8;
  int max_generations = 5;
  int search_patience = 3;  ///< generations without a gain
  double inertia = 0.5;     ///< automatic draws it from U(0, 1)
  double c1 = 1.5;
  double c2 = 1.5;
  double max_velocity = 0.3;  ///< as a share of each range

  static constexpr std::string_view kind = "the search";

  template <class Visit>
  void each(const Visit& visit) {
    visit("n_particles", n_particles, allowed::particles);
    visit("max_generations", max_generations, allowed::count);
    visit("search_patience", search_patience, allowed::count);
    visit("inertia", inertia, Allowed{0, 2}.or_automatic());
    visit("c1", c1, allowed::non_negative);
    visit("c2", c2, allowed::non_negative);
    visit("max_velocity", max_velocity, allowed::fraction);
  }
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
  Search(std::vector<Range> ranges, const SearchOptions& options, std::uint64_t seed,
         double tolerance)
      : ranges_(std::move(ranges)),
        options_(options),
        swarm_(swarm_options(seed)),
        patience_(options.search_patience, tolerance) {}

  [[nodiscard]] bool done() const { return stalled_ || generation_ >= options_.max_generations; }
  [[nodiscard]] Stop stop() const {
    return stalled_ ? Stop::converged : done() ? Stop::max_steps : Stop::cancelled;
  }
  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }
  [[nodiscard]] double best_error() const { return swarm_.best_fitness(); }
  [[nodiscard]] Settings best() const { return settings_at(swarm_.best_position()); }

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
    ++generation_;
    stalled_ = patience_.exhausted(swarm_.best_fitness());
    for (std::size_t particle = 0; particle < trials.size(); ++particle) {
      const Trial& trial = trials[particle];
      Record record{{"generation", static_cast<double>(generation_)},
                    {"particle", static_cast<double>(particle)}};
      for (const Range& range : ranges_)
        record.emplace_back(range.name, asked[particle].at(range.name));
      record.insert(record.end(), {{"error", trial.error},
                                   {"steps", static_cast<double>(trial.steps)},
                                   {"seconds", trial.seconds},
                                   {"stop_reason", static_cast<double>(trial.stop)}});
      log.add(record);
    }
  }

 private:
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
    for (const Range& range : ranges_) {
      require(range.low <= range.high && (range.low > 0 || !range.logarithmic),
              "the range of " + range.name + " needs low <= high, and low > 0 on a log scale");
      swarm.low.push_back(range.to_axis(range.low));
      swarm.high.push_back(range.to_axis(range.high));
      swarm.max_speed.push_back(options_.max_velocity * (swarm.high.back() - swarm.low.back()));
      if (!std::isnan(range.start))
        start.push_back(range.to_axis(std::clamp(range.start, range.low, range.high)));
    }
    if (start.size() == ranges_.size()) swarm.starts = {start};
    return swarm;
  }

  [[nodiscard]] Settings settings_at(const Position& position) const {
    Settings settings;
    for (std::size_t axis = 0; axis < ranges_.size(); ++axis) {
      settings[ranges_[axis].name] = ranges_[axis].from_axis(position[axis]);
    }
    return settings;
  }

  std::vector<Range> ranges_;
  SearchOptions options_;
  Swarm swarm_;
  Patience patience_;
  int generation_ = 0;
  bool stalled_ = false;
};

}  // namespace swarmlf::detail
