// The options of any kind of model, for code that learns which one it has at run time.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "swarmlf/fitting/pslf_options.hpp"
#include "swarmlf/fitting/ranker_options.hpp"
#include "swarmlf/model/model.hpp"
#include "swarmlf/solvers/adam.hpp"
#include "swarmlf/solvers/anlf.hpp"
#include "swarmlf/solvers/gibbs/options.hpp"
#include "swarmlf/solvers/plfa.hpp"

namespace swarmlf::detail {

class AnyOptions {
 public:
  using Variant = std::variant<PlfaOptions, PslfOptions, SgdOptions, AdamOptions, SlfOptions,
                               NlfOptions, AnlfOptions, GibbsOptions, RankerOptions>;

  /// Checks every field.
  template <class Options>
    requires requires { Options::kind; }
  AnyOptions(const Options& options)  // NOLINT(*-explicit-*)
      : options_(with_settings(options, {})) {}

  /// The defaults of the model named `kind`, or its paper's settings.
  template <std::size_t Index = 0>
  static AnyOptions named(std::string_view kind, bool paper = false) {
    if constexpr (Index == std::variant_size_v<Variant>) {
      throw std::invalid_argument("there is no model named '" + std::string(kind) + "'");
    } else {
      using Options = std::variant_alternative_t<Index, Variant>;
      if (kind != Options::kind) return named<Index + 1>(kind, paper);
      if constexpr (requires { Options::paper(); }) {
        if (paper) return Options::paper();
      }
      require(!paper, std::string(kind) + " has no published form");
      return Options();
    }
  }

  /// Those that a model was fitted with. A setting that its release lacked gets the value that was
  /// in force then, whatever the default is now.
  static AnyOptions of(const Model& model) {
    const AnyOptions defaults = named(model.kind);
    Settings settings = model.settings;
    for (const SettingInfo& info : defaults.describe()) {
      const Setting& setting = info.setting;
      if (setting.formerly) settings.emplace(setting.name, *setting.formerly);
      Reader::check(settings.contains(setting.name), "settings." + std::string(setting.name));
    }
    return defaults.with(settings);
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

  [[nodiscard]] std::vector<SettingInfo> describe() const {
    return visit([](const auto& options) { return describe_all(options); });
  }

  [[nodiscard]] Settings settings() const {
    return visit([](const auto& options) { return settings_of(options); });
  }

  [[nodiscard]] std::string kind() const {
    return visit([](const auto& options) { return std::string(options.kind); });
  }

 private:
  Variant options_;
};

}  // namespace swarmlf::detail
