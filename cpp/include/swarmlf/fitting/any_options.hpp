// The options of any solver, for code that learns which one it has at run time.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "swarmlf/fitting/pslf.hpp"
#include "swarmlf/solvers/adam.hpp"
#include "swarmlf/solvers/anlf.hpp"
#include "swarmlf/solvers/plfa.hpp"

namespace swarmlf::detail {

class AnyOptions {
 public:
  using Variant = std::variant<PlfaOptions, PslfOptions, SgdOptions, AdamOptions, SlfOptions,
                               NlfOptions, AnlfOptions>;

  /// Checks every field.
  template <std::derived_from<CommonOptions> Options>
  AnyOptions(const Options& options)  // NOLINT(*-explicit-*)
      : options_(with_settings(options, {})) {}

  /// The defaults of the solver named `kind`, or its paper's settings.
  template <std::size_t Index = 0>
  static AnyOptions named(std::string_view kind, bool paper = false) {
    if constexpr (Index == std::variant_size_v<Variant>) {
      throw std::invalid_argument("there is no model named '" + std::string(kind) + "'");
    } else {
      using Options = std::variant_alternative_t<Index, Variant>;
      if (kind != Options::kind) return named<Index + 1>(kind, paper);
      return paper ? Options::paper() : Options();
    }
  }

  template <class Visit>
  decltype(auto) visit(const Visit& visitor) const {
    return std::visit(visitor, options_);
  }

  template <class Options>
  [[nodiscard]] const Options* get_if() const {
    return std::get_if<Options>(&options_);
  }

  [[nodiscard]] AnyOptions with(const Settings& changes) const {
    return visit(
        [&](const auto& options) -> AnyOptions { return with_settings(options, changes); });
  }

  [[nodiscard]] Settings settings() const {
    return visit([](const auto& options) { return settings_of(options); });
  }

  [[nodiscard]] std::string kind() const {
    return visit([](const auto& options) { return std::string(options.kind); });
  }

  [[nodiscard]] const CommonOptions& common() const {
    return visit([](const CommonOptions& options) -> const CommonOptions& { return options; });
  }

  [[nodiscard]] bool nonnegative() const {
    return visit([]<class Options>(const Options&) {
      return std::is_base_of_v<NonnegativeOptions, Options>;
    });
  }

  [[nodiscard]] Training prepare(const Problem& problem, const Workers& workers, Log& log) const {
    return {problem, common(), workers, log,
            visit([](const auto& options) { return options.spare_matrices; })};
  }

  Stop train(Training& training) const {
    return visit([&](const auto& options) { return detail::train(training, options); });
  }

  /// Continues from the best factors with the settings already tuned; `effort` multiplies the work.
  void resume(Training& training, int effort) const {
    visit([&](const auto& options) { detail::resume(training, options, effort); });
  }

 private:
  Variant options_;
};

}  // namespace swarmlf::detail
