// The master of a search (DPSO): it keeps the swarm, and makes the model from the best position.
// The caller decides where trials run: here, or wherever the packed study was sent.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "swarmlf/fitting/job.hpp"
#include "swarmlf/fitting/study.hpp"

namespace swarmlf::detail {

class Tuning {
 public:
  /// PSLF's own search.
  Tuning(const Ratings& data, const PslfOptions& options, const Control& control = {})
      : options_(options),
        job_(data, with_hold_out(options_), control),
        study_(make_study()),
        search_(options.ranges(run_pilot(options)), options, options.random_state,
                search_tolerance) {}

  /// Any solver, over named ranges.
  Tuning(const Ratings& data, const AnyOptions& options, const std::vector<Range>& ranges,
         const SearchOptions& search, const Control& control = {})
      : options_(checked(options, ranges)),
        job_(data, with_hold_out(options_), control),
        study_(make_study()),
        search_(ranges, with_settings(search, {}), options.common().random_state,
                search_tolerance) {}

  [[nodiscard]] const Study& study() const { return study_; }
  [[nodiscard]] const Search& search() const { return search_; }

  [[nodiscard]] bool done() const { return pilot_cancelled_ || search_.done(); }

  /// Runs a trial in this process.
  Trial run(const Settings& position) { return study_.run(position, job_.workers, &kept_); }

  void tell(const std::vector<Trial>& trials) {
    if (job_.log.history.size() == 0 && !trials.empty()) first_error_ = trials[0].error;
    search_.tell(trials, job_.log);
  }

  /// Runs the whole search in this process.
  Model run_all() {
    try {
      while (!done()) {
        std::vector<Trial> trials;
        for (const Settings& position : search_.ask()) trials.push_back(run(position));
        tell(trials);
      }
    } catch (const Cancelled&) {
      return finish(true);
    }
    return finish();
  }

  /// Makes the model. `at_once` takes the best factors at hand, and trains no more.
  Model finish(bool at_once = false) {
    require(!std::exchange(finished_, true), "a search makes its model only once");
    at_once = at_once || pilot_cancelled_;
    if (at_once) job_.ignore_cancelling();
    const bool at_hand = !kept_.second.factors.empty();
    if (at_once && !at_hand && study_.start.factors.empty()) throw Cancelled();
    require<Diverged>(at_once || std::isfinite(search_.best_error()),
                      "every trial diverged: narrow the ranges, or set standardize=True");
    const Settings position = at_once ? kept_.first : chosen_position();
    const AnyOptions options = study_.options_at(position);
    Log steps;
    Training training = options.prepare(job_.problem, job_.workers, steps);
    Model model = job_.complete(training, options, [&] {
      if (at_once || (at_hand && kept_.first == position)) {
        const Snapshot& found = at_hand ? kept_.second : study_.start;
        training.start_from(found);
        training.best.error = found.error;
      } else {
        study_.solve(options, training);
      }
      return at_once ? Stop::cancelled : search_.stop();
    });
    for (const auto& [name, value] : position) model.tuned[name] = value;
    if (options_.get_if<PslfOptions>() != nullptr) model.settings = options_.settings();
    model.history = job_.log.history;
    return model;
  }

 private:
  static constexpr double search_tolerance = 1e-5;

  static AnyOptions checked(const AnyOptions& options, const std::vector<Range>& ranges) {
    constexpr std::array<std::string_view, 7> shaping{
        "random_state",        "metric", "standardize", "biases", "pattern_prior",
        "validation_fraction", "refit"};
    require(options.get_if<PslfOptions>() == nullptr, "PSLF is a search already: tune SLF instead");
    Settings lows;
    Settings highs;
    for (const Range& range : ranges) {
      require(std::find(shaping.begin(), shaping.end(), range.name) == shaping.end(),
              range.name + " shapes the data that all trials share, so it cannot be tuned");
      lows[range.name] = range.low;
      highs[range.name] = range.high;
    }
    static_cast<void>(options.with(lows).with(highs));
    return options;
  }

  /// A search cannot do without validation entries. A solver that would have trained on all
  /// entries gets those back at the end.
  static CommonOptions with_hold_out(const AnyOptions& any) {
    CommonOptions options = any.common();
    if (options.validation_fraction == 0) {
      options.validation_fraction = automatic;
      options.refit = true;
    }
    return options;
  }

  /// The best of many trials on few validation entries is often just the luckiest. A search around
  /// a pilot therefore stays at its start unless it gains more than that.
  [[nodiscard]] Settings chosen_position() const {
    const double luck = study_.start.factors.empty() ? 0 : 2 * job_.problem.luck();
    const bool gained = search_.best_error() < first_error_ * (1 - luck);
    return gained && job_.problem.has_validation() ? search_.best() : first_position_;
  }

  [[nodiscard]] Study make_study() const {
    return {job_.problem, options_.kind(), options_.settings(), {}};
  }

  /// Returns the λ to search around.
  double run_pilot(const PslfOptions& options) {
    Log steps;
    Training training = options_.prepare(job_.problem, job_.workers, steps);
    if (options.trial_steps > 0) {
      try {
        options_.train(training);
      } catch (const Cancelled&) {
        pilot_cancelled_ = true;
      }
      study_.start = training.best;
      study_.settings["max_steps"] = options.trial_steps;
    }
    return training.best.tuned.at("reg");
  }

  AnyOptions options_;
  Job job_;
  Study study_;
  bool pilot_cancelled_ = false;
  bool finished_ = false;
  Search search_;
  Settings first_position_ = search_.ask().front();
  double first_error_ = worst_error;
  std::pair<Settings, Snapshot> kept_;  ///< the best trial that ran here
};

}  // namespace swarmlf::detail
