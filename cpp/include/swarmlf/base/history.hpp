// The steps of a fit, and why it ended.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace swarmlf::detail {

inline constexpr double worst_error = std::numeric_limits<double>::infinity();

enum class Stop : std::uint8_t { max_steps, converged, stalled, diverged, cancelled };

inline constexpr std::array<std::string_view, 5> stop_names{"max_steps", "converged", "stalled",
                                                            "diverged", "cancelled"};

using Record = std::vector<std::pair<std::string, double>>;

/// A row for each sweep, step or trial.
struct History {
  std::vector<std::pair<std::string, std::vector<double>>> columns;

  [[nodiscard]] std::size_t size() const { return columns.empty() ? 0 : columns[0].second.size(); }

  void append(const Record& record) {
    columns.resize(record.size());
    for (std::size_t column = 0; column < record.size(); ++column) {
      columns[column].first = record[column].first;
      columns[column].second.push_back(record[column].second);
    }
  }
};

}  // namespace swarmlf::detail
