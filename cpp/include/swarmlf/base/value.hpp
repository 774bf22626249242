// Settings by name, as they cross to Python, to workers and into files.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <ostream>
#include <sstream>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace swarmlf::detail {

/// Leaves a setting for the fit to choose.
inline constexpr double automatic = std::numeric_limits<double>::quiet_NaN();

inline double or_else(double setting, double fallback) {
  return std::isnan(setting) ? fallback : setting;
}

/// Automatic, a flag, a whole number, a real number or a word.
class Value {
 public:
  using Variant = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

  // NOLINTBEGIN(*-explicit-*)
  Value() = default;
  Value(bool flag) : held_(flag) {}
  template <std::integral Whole>
  Value(Whole number) : held_(static_cast<std::int64_t>(number)) {}
  Value(double number) : held_(std::isnan(number) ? Variant() : Variant(number)) {}
  Value(std::string word) : held_(std::move(word)) {}
  Value(const char* word) : held_(std::string(word)) {}

  /// NaN if it is automatic or a word.
  operator double() const {
    if (const auto* flag = get_if<bool>()) return *flag ? 1 : 0;
    if (const auto* whole = get_if<std::int64_t>()) return static_cast<double>(*whole);
    const auto* real = get_if<double>();
    return real != nullptr ? *real : automatic;
  }
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] const Variant& variant() const { return held_; }
  [[nodiscard]] bool is_automatic() const { return get_if<std::monostate>() != nullptr; }

  template <class T>
  [[nodiscard]] const T* get_if() const {
    return std::get_if<T>(&held_);
  }

  /// A template, so that a comparison with a number converts the value and not the number.
  template <std::same_as<Value> Same>
  friend bool operator==(const Same& left, const Same& right) {
    return left.held_ == right.held_;
  }

  // Inlined, GCC 12 warns of the text that a number does not hold.
  [[gnu::noinline]] friend std::ostream& operator<<(std::ostream& stream, const Value& value) {
    if (const auto* word = value.get_if<std::string>()) return stream << *word;
    if (value.is_automatic()) return stream << "automatic";
    if (const auto* flag = value.get_if<bool>()) return stream << (*flag ? "true" : "false");
    return stream << static_cast<double>(value);
  }

 private:
  Variant held_;
};

inline std::string to_text(const Value& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

using Settings = std::map<std::string, Value, std::less<>>;

/// The values of one setting that a search tries.
struct Range {
  double low = 0;
  double high = 0;
  bool logarithmic = false;
  bool whole = false;
  double start = automatic;  ///< of the first particle; used if every range has one
};

using Ranges = std::vector<std::pair<std::string, Range>>;

}  // namespace swarmlf::detail
