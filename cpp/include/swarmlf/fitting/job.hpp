// The steps around any fit: choosing validation entries and arranging the problem before, and
// making the model after.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/fitting/assemble.hpp"
#include "swarmlf/fitting/control.hpp"
#include "swarmlf/fitting/solver.hpp"

namespace swarmlf::detail {

class Job {
 public:
  Job(const Ratings& data, const CommonOptions& options, const Control& control)
      : workers_(control.threads, control.cancelled),
        log_(control.on_progress),
        source_(data.with_columns({})),
        known_(source_),
        refit_(control.validation != nullptr ? control.train_on_validation : options.refit) {
    const HoldOut held_out =
        control.validation != nullptr
            ? append_validation(*control.validation)
            : HoldOut::share(options.validation_fraction, data.size(), options.random_state);
    const std::span<const double> known(source_.values().data(), held_out.tail_start());
    const Interval limits = options.trains_for_mae() ? tail_limits(known) : Interval();
    const std::size_t rows = source_.count(Side::users) + source_.count(Side::items);
    const ProblemPlan plan{
        .transform = fit_transform(known, {limits, options.biases, options.standardize}, workers_),
        .limits = limits,
        .biases = options.biases,
        .pattern_width = options.pattern_prior ? natural_width(source_.size(), rows) : 0,
        .seed = options.random_state};
    problem_ = make_problem(source_, held_out, plan, workers_);
    if (control.validation != nullptr && refit_) {
      for (const double value : control.validation->values())
        problem_.transform.bounds.cover({value, value});
    }
  }

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Workers& workers() const { return workers_; }
  Log& log() { return log_; }

  template <class Solve>
  Model complete(Training& training, const Solver& solver, const Solve& solve) {
    Stop stop = Stop::cancelled;
    try {
      const Stop reason = solve();
      if (reason != Stop::cancelled && refit_ && training.validating()) {
        training.resume_from_best(Part::all);
        solver.resume(training);
      }
      stop = reason;
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch)
    }
    ignore_cancelling();
    Model model = assemble_model(training, source_, known_);
    model.validation_error = model.transform.outward_size(training.best().error);
    model.kind = solver.kind;
    model.settings = solver.settings;
    model.objective->nonnegative = solver.nonnegative;
    model.history = log_.history();
    model.stop = stop;
    model.tuned_entries = known_.size();
    return model;
  }

  /// Nothing may cancel the making of the model.
  void ignore_cancelling() { workers_ = Workers(static_cast<int>(workers_.threads())); }

 private:
  HoldOut append_validation(Ratings validation) {
    if (!refit_) validation = with_known_ids(validation);
    source_ = known_.followed_by(validation, workers_);
    if (refit_) known_ = source_;
    require(source_.size() > validation.size(),
            "every training pair is also in validation, which leaves nothing to train on");
    return HoldOut::tail(source_.size() - validation.size());
  }

  [[nodiscard]] Ratings with_known_ids(const Ratings& validation) const {
    const auto users = validation.ids(Side::users).indices_in(*known_.ids(Side::users).table);
    const auto items = validation.ids(Side::items).indices_in(*known_.ids(Side::items).table);
    std::vector<std::size_t> usable;
    for (std::size_t at = 0; at < validation.size(); ++at) {
      if (users[at] != unknown_id && items[at] != unknown_id) usable.push_back(at);
    }
    require(!usable.empty(),
            "no validation entry has both its user and its item in the training data");
    return validation.take(usable, workers_);
  }

  Workers workers_;
  Log log_;
  Ratings source_;  ///< what the problem is made from
  Ratings known_;   ///< what the model may know
  bool refit_;
  Problem problem_;
};

}  // namespace swarmlf::detail
