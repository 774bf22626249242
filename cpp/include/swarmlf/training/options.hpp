// The options that every solver shares, and their conversion to and from named settings.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/table.hpp"

namespace swarmlf::detail {

/// Leaves a setting for the fit to choose.
inline constexpr double automatic = std::numeric_limits<double>::quiet_NaN();

inline double or_else(double setting, double fallback) {
  return std::isnan(setting) ? fallback : setting;
}

enum class Metric : std::uint8_t { rmse, mae };

/// The values that a setting may take.
struct Allowed {
  double low = 0;
  double high = 1e12;
  bool may_be_automatic = false;

  [[nodiscard]] constexpr Allowed or_automatic() const { return {low, high, true}; }
};

namespace allowed {
inline constexpr Allowed flag{0, 1};
inline constexpr Allowed fraction{0, 1};
inline constexpr Allowed non_negative{};
inline constexpr Allowed positive{1e-12};
inline constexpr Allowed count{1, 1e9};
inline constexpr Allowed particles{1, 1e4};
}  // namespace allowed

/// Each field is described in docs/api.md.
struct CommonOptions {
  int rank = 0;  ///< 0 chooses it from the entries per row
  std::uint64_t random_state = 0;
  Metric metric = Metric::rmse;
  bool robust_loss = true;  ///< Huber's loss under Metric::mae, or where there are outliers
  double huber_width = 0.3;
  bool standardize = true;
  bool biases = true;
  bool pattern_prior = false;
  bool user_gain = false;
  bool blend = false;
  double noise_weighting = 0;
  double reg = automatic;
  double item_reg = automatic;
  double reg_exponent = 0.5;
  double bias_reg = 1;
  double user_prior_ridge = 1;
  double item_prior_ridge = 1;
  double init_low = -0.1;
  double init_high = 0.1;
  double validation_fraction = 0;
  bool refit = false;
  int patience = 10;
  double tol = 1e-5;

  [[nodiscard]] bool trains_for_mae() const { return metric == Metric::mae && robust_loss; }

  template <class Visit>
  void each(const Visit& visit) {
    visit("rank", rank, Allowed{0, max_rank});
    visit("random_state", random_state, Allowed{0, 0x1p53});
    visit("metric", metric, allowed::flag);
    visit("robust_loss", robust_loss, allowed::flag);
    visit("huber_width", huber_width, allowed::positive);
    visit("standardize", standardize, allowed::flag);
    visit("biases", biases, allowed::flag);
    visit("pattern_prior", pattern_prior, allowed::flag);
    visit("user_gain", user_gain, allowed::flag);
    visit("blend", blend, allowed::flag);
    visit("noise_weighting", noise_weighting, allowed::fraction);
    visit("reg", reg, allowed::non_negative.or_automatic());
    visit("item_reg", item_reg, allowed::non_negative.or_automatic());
    visit("reg_exponent", reg_exponent, allowed::fraction);
    visit("bias_reg", bias_reg, allowed::non_negative);
    visit("user_prior_ridge", user_prior_ridge, allowed::positive);
    visit("item_prior_ridge", item_prior_ridge, allowed::positive);
    visit("init_low", init_low, Allowed{-1e3, 1e3});
    visit("init_high", init_high, Allowed{init_low, 1e3});
    require(init_low != 0 || init_high != 0,
            "init_low and init_high are both 0, and factors that start at zero never move");
    visit("validation_fraction", validation_fraction, Allowed{0, 0.9}.or_automatic());
    visit("refit", refit, allowed::flag);
    visit("patience", patience, allowed::count);
    visit("tol", tol, allowed::fraction);
  }

 protected:
  /// The model of both papers: no scaling, biases or prior, and a penalty of λ at every entry.
  void follow_papers(double penalty, double lowest_start, double highest_start) {
    rank = 20;
    robust_loss = standardize = biases = pattern_prior = user_gain = blend = refit = false;
    noise_weighting = 0;
    reg = penalty;
    reg_exponent = 1;
    init_low = lowest_start;
    init_high = highest_start;
  }
};

inline std::string to_text(double number) {
  std::ostringstream text;
  text << number;
  return text.str();
}

template <class Options>
Settings settings_of(Options options) {
  Settings settings;
  options.each(
      [&](const char* name, auto& field, Allowed) { settings[name] = static_cast<double>(field); });
  return settings;
}

/// `options` with `changes` made, and every field checked.
template <class Options>
Options with_settings(Options options, Settings changes) {
  options.each([&]<class Field>(const char* name, Field& field, Allowed range) {
    constexpr bool whole = !std::is_floating_point_v<Field>;
    const auto change = changes.extract(name);
    const double value = change ? change.mapped() : static_cast<double>(field);
    const bool in_range = value >= range.low && value <= range.high;
    if (std::isnan(value) ? !range.may_be_automatic
                          : !in_range || (whole && value != std::floor(value))) {
      throw std::invalid_argument(std::string(name) + " must be a " + (whole ? "whole " : "") +
                                  "number from " + to_text(range.low) + " to " +
                                  to_text(range.high) + ", not " + to_text(value));
    }
    field = static_cast<Field>(value);
  });
  if (!changes.empty()) {
    throw std::invalid_argument(std::string(Options::kind) + " has no setting named '" +
                                changes.begin()->first + "'");
  }
  return options;
}

}  // namespace swarmlf::detail
