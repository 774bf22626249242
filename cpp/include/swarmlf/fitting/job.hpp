// The steps around any solver: choosing validation entries before, and making the model after.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "swarmlf/fitting/any_options.hpp"
#include "swarmlf/fitting/assemble.hpp"

namespace swarmlf::detail {

/// How a fit runs, as opposed to what it fits.
struct Control {
  int threads = 0;                      ///< 0 is every core allowed
  const Ratings* validation = nullptr;  ///< in place of a random hold-out
  bool train_on_validation = false;     ///< at the end, as on a random hold-out
  Callback on_progress = {};
  std::function<bool()> cancelled = {};  ///< asked often, from the calling thread
};

class Job {
 public:
  Job(const Ratings& data, const CommonOptions& options, const Control& control,
      const Scale* kept_scale = nullptr)
      : workers(control.threads, control.cancelled),
        log(control.on_progress),
        source_(data),
        known_(data),
        refit_(control.validation != nullptr ? control.train_on_validation : options.refit) {
    const HoldOut held_out =
        control.validation != nullptr
            ? append_validation(*control.validation)
            : HoldOut::share(options.validation_fraction, data.size(), options.random_state);
    problem = make_problem(source_, held_out, options, workers, kept_scale);
    if (control.validation != nullptr && refit_) problem.scale.cover(control.validation->values());
  }

  /// Runs `solve`, which returns why it stopped, then the last fit on all entries, and makes the
  /// model. A cancelled fit gives its best model so far.
  template <class Solve>
  Model complete(Training& training, const AnyOptions& options, const Solve& solve) {
    Stop stop = Stop::cancelled;
    try {
      const Stop reason = solve();
      if (reason != Stop::cancelled && refit_ && problem.has_validation()) {
        training.include_validation();
        options.resume(training, 1);
      }
      stop = reason;
    } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch)
    }
    ignore_cancelling();
    const bool validated = problem.has_validation();
    problem.tiles = {};  // before the model's copy of the factors, to lower the peak
    Model model = assemble_model(training, source_, known_);
    if (validated) model.validation_error = training.outward(training.best.error);
    model.kind = options.kind();
    model.settings = options.settings();
    model.nonnegative = options.nonnegative();
    model.stop = stop;
    model.tuned_entries = known_.size();
    return model;
  }

  /// Nothing may cancel the making of the model.
  void ignore_cancelling() { workers = Workers(static_cast<int>(workers.threads())); }

  Workers workers;
  Log log;
  Problem problem;

 private:
  HoldOut append_validation(Ratings validation) {
    if (!refit_) validation = with_known_ids(validation);
    source_ = known_.followed_by(validation, workers);
    if (refit_) known_ = source_;
    require(source_.size() > validation.size(),
            "every training pair is also in validation, which leaves nothing to train on");
    return HoldOut::tail(source_.size() - validation.size());
  }

  /// No setting changes the prediction for an unknown id, so such entries cannot guide a fit.
  [[nodiscard]] Ratings with_known_ids(const Ratings& validation) const {
    const Array<std::uint32_t> users =
        validation.ids(Side::users).indices_in(*known_.ids(Side::users).table);
    const Array<std::uint32_t> items =
        validation.ids(Side::items).indices_in(*known_.ids(Side::items).table);
    std::vector<std::size_t> usable;
    for (std::size_t at = 0; at < validation.size(); ++at) {
      if (users[at] != unknown_id && items[at] != unknown_id) usable.push_back(at);
    }
    require(!usable.empty(),
            "no validation entry has both its user and its item in the training data");
    return validation.take(usable, workers);
  }

  Ratings source_;  ///< what the problem is made from
  Ratings known_;   ///< what the model may know
  bool refit_;
};

}  // namespace swarmlf::detail
