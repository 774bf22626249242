// Fitting a model of any kind.
#pragma once

#include "swarmlf/fitting/job.hpp"
#include "swarmlf/fitting/tuning.hpp"

namespace swarmlf::detail {

inline Model fit_once(const Ratings& data, const Solver& solver, const Control& control) {
  Job job(data, solver.options, control);
  Training training = solver.prepare(job.problem(), job.workers(), job.log());
  return job.complete(training, solver, [&] {
    const Stop stop = solver.train(training);
    require<Diverged>(stop != Stop::diverged,
                      "training diverged: raise damping or reg, or set standardize=True");
    return stop;
  });
}

/// `options` is a PlfaOptions, PslfOptions, SgdOptions, AdamOptions, SlfOptions, NlfOptions or
/// AnlfOptions. A cancelled fit returns its best model so far, or throws Cancelled if it has none.
inline Model fit(const Ratings& data, const AnyOptions& options = PlfaOptions(),
                 const Control& control = {}) {
  if (const auto* pslf = options.get_if<PslfOptions>()) return fit_pslf(data, *pslf, control);
  return fit_once(data, solver_for(options), control);
}

}  // namespace swarmlf::detail
