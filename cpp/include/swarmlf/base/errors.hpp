// The exceptions that swarmlf throws, and the limits behind some of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

namespace swarmlf::detail {

/// Distinct users, and distinct items: the rows of both sides share one 32-bit index.
inline constexpr std::size_t max_ids = (std::size_t{1} << 31) - 2;
inline constexpr std::size_t max_entries = std::size_t{1} << 40;
inline constexpr int max_rank = 4094;

/// A model file, or a packed study, that is damaged or from a newer release.
struct FormatError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Training blew up under a setting that the caller fixed.
struct Diverged : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Thrown out of a fit that was cancelled before it had any model.
struct Cancelled : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "the work was cancelled"; }
};

class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(std::string message) : message_(std::move(message)) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

template <class Error = std::invalid_argument, class Message>
void require(bool condition, const Message& message) {
  if (!condition) [[unlikely]] {
    throw Error(message);
  }
}

}  // namespace swarmlf::detail
