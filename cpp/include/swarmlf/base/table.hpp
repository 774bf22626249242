// Named numbers: a model's settings, and the rows of its history.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace swarmlf::detail {

using Settings = std::map<std::string, double, std::less<>>;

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
