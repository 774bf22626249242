// Bringing a model up to date. The result is as good as a new fit, by the cheapest of three ways:
// adding new entries to its rows, fitting again with the settings that it tuned, or tuning again.
#pragma once

#include <cstddef>
#include <string>

#include "swarmlf/fitting/changes.hpp"
#include "swarmlf/fitting/fit.hpp"
#include "swarmlf/fitting/warm_start.hpp"

namespace swarmlf::detail {

struct UpdateOptions {
  bool forget = false;     ///< accept data that lacks most of what the model knows
  Settings settings = {};  ///< in place of the model's own
};

class Update {
 public:
  Update(const Model& model, const Ratings& data, const Control& control, const UpdateOptions& how)
      : model_(model),
        data_(data),
        control_(control),
        workers_(control.threads, control.cancelled),
        before_(AnyOptions::of(model).settings()),
        options_(AnyOptions::of(model).with(how.settings)),
        overlap_(overlap_of(model, data, workers_)) {
    require(control.validation == nullptr, "an update takes no validation entries");
    require(how.forget || 2 * overlap_.shared >= overlap_.known,
            "update takes all entries, old and new, but this data lacks " +
                std::to_string(overlap_.known - overlap_.shared) + " of the model's " +
                std::to_string(overlap_.known) +
                ": pass old + new, or forget=True to drop the others");
  }

  [[nodiscard]] Model run() const {
    if (!keeps_its_tuning()) return tuned_again();
    Model updated;
    try {
      updated = with_its_tuning();
    } catch (const Diverged&) {
      return tuned_again();
    }
    updated.settings = before_;
    updated.tuned = model_.tuned;
    updated.tuned_entries = model_.tuned_entries;
    updated.search = model_.search;
    updated.turnover = {.entries = turnover(), .added = can_add() ? added() : 0};
    return updated;
  }

 private:
  [[nodiscard]] std::size_t turnover() const {
    return model_.turnover.value_or(Turnover()).entries + overlap_.changed();
  }

  [[nodiscard]] std::size_t added() const {
    return model_.turnover.value_or(Turnover()).added + overlap_.changed();
  }

  [[nodiscard]] bool can_add() const {
    const double most = constants::most_added_share * static_cast<double>(data_.size());
    const double most_unanchored =
        constants::most_unanchored_share * static_cast<double>(overlap_.changed());
    return overlap_.only_added && !has_features(data_) && static_cast<double>(added()) <= most &&
           static_cast<double>(overlap_.unanchored) <= most_unanchored;
  }

  [[nodiscard]] bool keeps_its_tuning() const {
    // A model without a λ, such as a sampler's, has no tuning to keep.
    if (model_.stop == Stop::cancelled || !model_.tuned.contains("reg")) return false;
    const double most = constants::retuning_turnover * static_cast<double>(model_.tuned_entries);
    if (options_.settings() != before_ || static_cast<double>(turnover()) > most) return false;
    if (!model_.objective) return !model_.predicts();  // A Ranker reads no values.
    if (!model_.transform.is_affine()) return false;   // New values may call for another.
    const Solver solver = solver_for(options_);
    // A fit that finds its λ and rank as it goes owes much to that path, which settings cannot
    // replay.
    if (!can_add() && solver.continues && !model_.search) return false;
    return has_same_values(model_, data_, plan_for(solver).transform, solver.options.metric,
                           workers_);
  }

  [[nodiscard]] Model with_its_tuning() const {
    const AnyOptions tuned = options_.with(model_.tuned);
    if (can_add()) return continue_model(model_, data_, overlap_, tuned, control_);
    // Nothing is left to choose, but a fit that ends on all entries may need a hold-out for its
    // blend.
    const auto refit = before_.find("refit");
    const bool wastes_none = refit != before_.end() && refit->second == 1;
    const AnyOptions fixed = wastes_none ? tuned : tuned.with({{"validation_fraction", 0.0}});
    return model_.predicts() ? fit_without_search(data_, fixed, control_)
                             : fit(data_, fixed, control_);
  }

  [[nodiscard]] Model tuned_again() const {
    SearchPlan plan = model_.search.value_or(SearchPlan());
    const Settings now = options_.settings();
    // A setting that the caller has since changed is theirs.
    std::erase_if(plan.ranges, [&](const auto& range) {
      return now.contains(range.first) && now.at(range.first) != before_.at(range.first);
    });
    if (!plan.ranges.empty()) return tune(data_, options_, plan, control_);
    // The first fit may have had validation entries from the caller, which an update has not.
    const bool tunes_itself = options_.visit([](const auto& own) { return continues(own); });
    Model tuned = fit(data_, tunes_itself ? with_hold_out(options_) : options_, control_);
    tuned.settings = now;
    return tuned;
  }

  const Model& model_;
  const Ratings& data_;
  const Control& control_;
  Workers workers_;
  Settings before_;
  AnyOptions options_;
  Overlap overlap_;
};

/// A model holds no values, so `data` is all the entries, old and new. If it is cancelled, it
/// throws Cancelled: half an update is worse than the model as it was.
inline Model update(const Model& model, const Ratings& data, const Control& control = {},
                    const UpdateOptions& how = {}) {
  const Spill spill = data.spill();
  const Workers workers(control.threads, control.cancelled);
  if (!how.forget) refuse_lost_features(model, data);
  const Ratings entries =
      with_features_from(model, model.predicts() ? data : events_of(data, workers));
  Model updated = Update(model, entries, control, how).run();
  if (updated.stop == Stop::cancelled) throw Cancelled();
  if (made_relevance(model) != nullptr) prepare_lists(updated, workers);
  return updated;
}

}  // namespace swarmlf::detail
