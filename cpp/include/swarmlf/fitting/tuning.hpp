// A search over a solver's settings: an optional pilot, the swarm's trials, and then the model.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "swarmlf/fitting/describing.hpp"
#include "swarmlf/fitting/ranker.hpp"
#include "swarmlf/fitting/study.hpp"
#include "swarmlf/fitting/train_model.hpp"
#include "swarmlf/fitting/transform_choice.hpp"

namespace swarmlf::detail {

/// What `tune` minimises: the error of predictions, or 1 − the NDCG of lists of ten.
enum class Goal : std::uint8_t { error, ndcg };

constexpr std::array<std::string_view, 2> names_of(Goal /*type*/) { return {"error", "ndcg"}; }

struct TuneOptions : SearchOptions {
  Goal objective = Goal::error;

  template <class Visit>
  void each(const Visit& visit) {
    SearchOptions::each(visit);
    visit(objective, {"objective", "What judges a trial. A Ranker's is always 'ndcg'"});
  }
};

class Tuning {
 public:
  Tuning(const Ratings& data, const AnyOptions& options, const Control& control)
      : control_(control),
        solver_(solver_for(options)),
        job_(data, plan_for(solver_for(with_hold_out(options))), control),
        inputs_{.kind = solver_.kind,
                .settings = solver_.settings,
                .problem = job_.problem(),
                .start = {}} {}

  /// Returns the λ to search around. With `trial_steps`, it makes one whole fit, and trials will be
  /// only that many steps from its factors.
  double run_pilot(int trial_steps) {
    Log steps;
    Training training = solver_.prepare(job_.problem(), job_.workers(), steps);
    if (trial_steps > 0) start_from(solver_, training, trial_steps);
    return training.best().tuned.at("reg");
  }

  /// The same for large data, where PLFA is sooner at the factors, and finds an open rank.
  double run_plfa_pilot(const PlfaOptions& options, int trial_steps) {
    Log steps;
    const Solver plfa = solver_for(options);
    Training training = plfa.prepare(job_.problem(), job_.workers(), steps);
    start_from(plfa, training, trial_steps);
    Settings& tuned = inputs_.start.tuned;
    tuned = settings_for(training.state().layout(), options.min_gain_rank);
    for (const auto& [name, value] : tuned) inputs_.settings[name] = value;
    const double reg = or_else(solver_.options.reg, training.best().tuned.at("reg"));
    tuned["reg"] = reg;
    for (const char* name : {"max_steps", "reg_warmup"}) tuned[name] = solver_.settings.at(name);
    return reg;
  }

  Model run(const Ranges& ranges, const SearchOptions& options, Goal goal = Goal::error) {
    if (goal == Goal::ndcg) inputs_.judge = ListJudge::of(job_.problem(), job_.workers());
    study_ = std::make_shared<SolverStudy>(inputs_);
    Search search(ranges, options, solver_.options.random_state);
    if (!cancelled_) run_trials(search);
    return cancelled_ ? model_at_hand() : model_at(search.best(margin_), search.stop());
  }

 private:
  void start_from(const Solver& pilot, Training& training, int trial_steps) {
    try {
      pilot.train(training);
    } catch (const Cancelled&) {
      cancelled_ = true;
    }
    inputs_.start = training.best();
    inputs_.settings["max_steps"] = trial_steps;
    margin_ = chance_gain(job_.problem().matrix.tiles);
  }

  Trial run_here(const Settings& position) {
    auto [trial, outcome] = study_->attempt(position, job_.workers());
    if (trial.error < kept_error_) {
      kept_error_ = trial.error;
      kept_position_ = position;
      kept_ = std::move(outcome);
    }
    return trial;
  }

  void run_trials(Search& search) {
    Master master(search, study_, [this](const Settings& at) { return run_here(at); }, job_.log());
    try {
      control_.conduct(master);
    } catch (const Cancelled&) {
      cancelled_ = true;
      recover_best(search);
      return;
    }
    const bool validated = !job_.problem().matrix.tiles.of(Part::validation).empty();
    require<Diverged>(!validated || std::isfinite(search.best_error()),
                      "every trial diverged: narrow the ranges, or set standardize=True");
  }

  /// Workers return only errors. Unlike `cancelled`, a callback can wait for the best factors.
  void recover_best(const Search& search) {
    const bool urgent = control_.cancelled && control_.cancelled();
    if (urgent || !std::isfinite(search.best_error()) || search.best() == kept_position_) return;
    try {
      run_here(search.best());
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  /// The best factors in this process, with no more training.
  Model model_at_hand() {
    if (kept_.snapshot.factors.empty()) kept_ = inputs_.start;
    if (kept_.snapshot.factors.empty()) throw Cancelled();
    job_.ignore_cancelling();
    return model_at(kept_position_, Stop::cancelled);
  }

  Model model_at(const Settings& position, Stop stop) {
    const Solver solver = study_->solver_at(position);
    Log steps;
    Training training = solver.prepare(job_.problem(), job_.workers(), steps);
    Model model = train_model(job_, training, solver, [&] {
      if (position == kept_position_) {
        training.adopt(kept_);
      } else {
        study_->solve(solver, training);
      }
      return stop;
    });
    for (const auto& [name, value] : position) model.tuned[name] = solver.settings.at(name);
    return model;
  }

  const Control& control_;
  Solver solver_;
  Job job_;
  TrialInputs inputs_;
  std::shared_ptr<const SolverStudy> study_;
  double margin_ = 0;
  bool cancelled_ = false;
  Settings kept_position_;  ///< of the best trial that ran here
  double kept_error_ = worst_error;
  Outcome kept_;
};

/// PSLF's objective, with λ left open.
inline PlfaOptions as_plfa(const PslfOptions& options) {
  PlfaOptions plfa;
  static_cast<BasicSettings&>(plfa) = static_cast<const BasicSettings&>(options);
  static_cast<LossSettings&>(plfa) = static_cast<const LossSettings&>(options);
  static_cast<PenaltySettings&>(plfa) = static_cast<const PenaltySettings&>(options);
  static_cast<PriorSettings&>(plfa) = static_cast<const PriorSettings&>(options);
  plfa.user_gain = options.user_gain;
  plfa.min_gain_rank = options.min_gain_rank;
  plfa.reg = automatic;
  return plfa;
}

inline Model fit_model(const Ratings& data, const PslfOptions& options, const Control& control) {
  Tuning tuning(data, options, control);
  const bool by_plfa = is_large(data.size()) && options.trial_steps > 0 && options.can_transform();
  const double start_reg = by_plfa ? tuning.run_plfa_pilot(as_plfa(options), options.trial_steps)
                                   : tuning.run_pilot(options.trial_steps);
  Model model = tuning.run(options.ranges(start_reg), options);
  model.settings = settings_of(options);
  return model;
}

/// Refuses what cannot be searched, and marks the ranges of whole numbers.
inline Ranges checked_ranges(const AnyOptions& options, Ranges ranges) {
  constexpr auto shared = std::to_array<std::string_view>(
      {"random_state", "metric", "robust_loss", "standardize", "biases", "pattern_prior",
       "validation_fraction", "refit", "scale_columns", "power", "clip", "min_value", "max_value"});
  require(options.get_if<PslfOptions>() == nullptr, "PSLF is a search already: tune SLF instead");
  const std::vector<SettingInfo> settings = options.describe();
  Settings lows;
  Settings highs;
  for (auto& [name, range] : ranges) {
    require(std::find(shared.begin(), shared.end(), name) == shared.end(),
            name + " shapes the data that all trials share, so it cannot be tuned");
    require(
        options.get_if<RankerOptions>() == nullptr || !settings_of(SearchOptions()).contains(name),
        name + " belongs to a Ranker's own search, so it cannot be tuned");
    for (const SettingInfo& info : settings) {
      if (info.setting.name == name) range.whole = info.type != "float";
    }
    lows[name] = range.low;
    highs[name] = range.high;
  }
  static_cast<void>(options.with(lows).with(highs));
  return ranges;
}

inline RankerOptions with_hold_out(RankerOptions options) {
  if (options.validation_fraction == 0) options.validation_fraction = automatic;
  return options;
}

/// Fits with the settings in `plan.ranges` chosen by a swarm.
inline Model tune(const Ratings& data, const AnyOptions& options, const SearchPlan& plan,
                  const Control& control = {}) {
  const Spill spill = data.spill();
  const Ranges ranges = checked_ranges(options, plan.ranges);
  const TuneOptions swarm = with_settings(TuneOptions(), plan.swarm);
  const auto search = [&](const AnyOptions& chosen) {
    const auto* ranker = chosen.get_if<RankerOptions>();
    return ranker != nullptr ? RankerFit(data, with_hold_out(*ranker), control).run(ranges, swarm)
                             : Tuning(data, chosen, control).run(ranges, swarm, swarm.objective);
  };
  Model model = with_chosen_transform(data, options, Judging::mostly_raw, control, search);
  model.search = {.ranges = ranges, .swarm = settings_of(swarm)};
  return with_features_of(data, std::move(model), control.threads);
}

}  // namespace swarmlf::detail
