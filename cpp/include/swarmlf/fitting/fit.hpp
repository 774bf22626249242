// Fitting a model, and updating one when its data has grown.
#pragma once

#include <cmath>

#include "swarmlf/fitting/job.hpp"
#include "swarmlf/fitting/tuning.hpp"
#include "swarmlf/fitting/update.hpp"

namespace swarmlf::detail {

/// `options` is a PlfaOptions, PslfOptions, SgdOptions, AdamOptions, SlfOptions, NlfOptions or
/// AnlfOptions. A cancelled fit returns its best model so far, or throws Cancelled if it has none.
inline Model fit(const Ratings& data, const AnyOptions& options = PlfaOptions(),
                 const Control& control = {}) {
  if (const auto* pslf = options.get_if<PslfOptions>())
    return Tuning(data, *pslf, control).run_all();
  Job job(data, options.common(), control);
  Training training = options.prepare(job.problem, job.workers, job.log);
  return job.complete(training, options, [&] {
    const Stop stop = options.train(training);
    require<Diverged>(stop != Stop::diverged,
                      "training diverged: raise damping or reg, or set standardize=True");
    return stop;
  });
}

/// Continues from a model's factors with the settings that it tuned. A model holds no values, so
/// `data` is all the entries, old and new. Once they have grown by half, a λ that the model chose
/// no longer suits them, and it is fitted afresh.
inline Model update(const Model& model, const Ratings& data, const Control& control = {}) {
  require(control.validation == nullptr,
          "an update tunes nothing, so it takes no validation entries");
  Settings settings = model.settings;
  const AnyOptions original = AnyOptions::named(model.kind).with(settings);
  if (std::isnan(original.common().reg) && 2 * data.size() > 3 * model.tuned_entries)
    return fit(data, original, control);
  for (const auto& [name, value] : model.tuned) {
    // What adapts to divergence stays open, in case the new entries need that.
    if (settings.contains(name) && name != "augmentation" && !name.ends_with("_rate"))
      settings[name] = value;
  }
  settings["validation_fraction"] = 0;
  const AnyOptions options = original.with(settings);

  Job job(data, options.common(), control, &model.scale);
  Training training = options.prepare(job.problem, job.workers, job.log);
  require<FormatError>(training.layout == model.layout,
                       "the model's settings do not match its factors");
  training.start_from(snapshot_of(model, data, training));
  Model updated = job.complete(training, options, [&] {
    options.resume(training, 2);
    return model.stop == Stop::cancelled ? Stop::max_steps : model.stop;
  });
  updated.settings = model.settings;
  updated.tuned = model.tuned;
  updated.tuned_entries = model.tuned_entries;
  updated.history = model.history;
  updated.validation_error = model.validation_error;
  return updated;
}

}  // namespace swarmlf::detail
