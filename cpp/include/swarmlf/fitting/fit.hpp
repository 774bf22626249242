// Fitting a model of any kind.
#pragma once

#include <concepts>

#include "swarmlf/fitting/averaging.hpp"
#include "swarmlf/fitting/gibbs.hpp"
#include "swarmlf/fitting/train_model.hpp"
#include "swarmlf/fitting/tuning.hpp"

namespace swarmlf::detail {

/// A kind of model that is not one run of a solver has an overload of its own.
template <std::derived_from<CommonOptions> Options>
Model fit_model(const Ratings& data, const Options& options, const Control& control) {
  return fit_once(data, solver_for(options), control);
}

/// The type of `options` chooses the kind of model. A cancelled fit returns its best model so far,
/// or throws Cancelled if it has none.
inline Model fit(const Ratings& data, const AnyOptions& options = PlfaOptions(),
                 const Control& control = {}) {
  return options.visit([&](const auto& own) {
    return with_further_fits(fit_model(data, own, control), data, own, control);
  });
}

/// Runs the solver at these very settings, even if it is PSLF's.
inline Model fit_without_search(const Ratings& data, const AnyOptions& options,
                                const Control& control) {
  const Model first = fit_once(data, solver_for(options), control);
  return options.visit(
      [&](const auto& own) { return with_further_fits(first, data, own, control); });
}

}  // namespace swarmlf::detail
