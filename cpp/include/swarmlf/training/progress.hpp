// How a fit reports, and when it stops.
#pragma once

#include <chrono>
#include <cmath>
#include <functional>
#include <utility>

#include "swarmlf/base/constants.hpp"
#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/history.hpp"

namespace swarmlf::detail {

/// Sees each row of the history as it is made. Returning false ends the fit with its best model.
using Callback = std::function<bool(const Record&)>;

/// Keeps the history of a fit, and shows it to the callback.
class Log {
 public:
  explicit Log(Callback callback = {}) : callback_(std::move(callback)) {}

  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  void add(Record record) {
    record.emplace_back("elapsed", seconds());
    history_.append(record);
    if (callback_ && !callback_(record)) throw Cancelled();
  }

 private:
  Callback callback_;
  History history_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Stops after `limit` errors in a row that gain less than `tolerance`, relatively.
class Patience {
 public:
  /// While factors are near zero the error stays flat, at `plateau`. That is not convergence, so
  /// nothing counts until the error has left it.
  Patience(int limit, double tolerance, double plateau = 0)
      : limit_(limit), tolerance_(tolerance), plateau_(plateau), counting_(plateau < 1e-6) {}

  void leave_plateau() { counting_ = true; }

  bool exhausted(double error) {
    const double margin = constants::plateau_margin;
    if (error < plateau_ * (1 - margin) || error > best_ * (1 + margin)) leave_plateau();
    const bool gained = error < best_ * (1 - tolerance_);
    stale_ = gained || !counting_ ? 0 : stale_ + 1;
    best_ = std::fmin(best_, error);
    return stale_ >= limit_;
  }

 private:
  int limit_;
  double tolerance_;
  double plateau_;
  bool counting_;
  double best_ = worst_error;
  int stale_ = 0;
};

}  // namespace swarmlf::detail
