// Any solver of the penalised objective, behind one type.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <string>

#include "swarmlf/fitting/any_options.hpp"

namespace swarmlf::detail {

struct Solver {
  std::string kind;
  Settings settings;
  CommonOptions options;
  std::size_t spare_matrices = 0;
  bool nonnegative = false;
  bool takes_products = false;
  bool continues = false;  ///< whether `resume` settles added entries, so that an update can use it
  std::function<Stop(Training&)> train;
  std::function<void(Training&)> resume;  ///< takes in new entries, with the settings already tuned

  [[nodiscard]] Training prepare(const Problem& problem, const Workers& workers, Log& log) const {
    return {problem, options, workers, log, spare_matrices};
  }
};

template <class Options>
bool continues(const Options& options) {
  if constexpr (requires { options.continues(); }) return options.continues();
  return false;
}

inline Solver solver_for(const AnyOptions& any) {
  return any.visit([]<class Options>(const Options& options) -> Solver {
    if constexpr (std::derived_from<Options, CommonOptions>) {
      CommonOptions common = static_cast<const CommonOptions&>(options);
      if constexpr (requires { options.can_find_width(); })
        common.finds_width = options.can_find_width();
      return {.kind = std::string(Options::kind),
              .settings = settings_of(options),
              .options = common,
              .spare_matrices = Options::spare_matrices,
              .nonnegative = std::derived_from<Options, NonnegativeOptions>,
              .takes_products = std::derived_from<Options, SlfOptions>,
              .continues = continues(options),
              .train = [options](Training& training) { return train(training, options); },
              .resume = [options](Training& training) { resume(training, options); }};
    } else {
      throw std::invalid_argument(std::string(Options::kind) + " tunes itself");
    }
  });
}

/// For a fit that cannot do without validation entries. A solver that would have trained on all
/// entries gets those back at the end.
inline AnyOptions with_hold_out(const AnyOptions& options) {
  if (solver_for(options).options.validation_fraction != 0) return options;
  return options.with({{"validation_fraction", automatic}, {"refit", true}});
}

}  // namespace swarmlf::detail
