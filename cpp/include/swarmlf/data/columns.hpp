// What else is known of each entry. A column that is absent costs nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>

#include "swarmlf/archive/archive.hpp"
#include "swarmlf/base/array.hpp"

namespace swarmlf::detail {

enum class Column : std::uint8_t { time, weight };

/// A number for each entry, which is NaN where it is unknown.
using Columns = std::map<Column, Array<const double>>;

template <class Positions>
Array<double> picked(const Array<const double>& values, const Positions& positions) {
  Array<double> result(std::size(positions));
  for (std::size_t at = 0; at < result.size(); ++at) result[at] = values[positions[at]];
  return result;
}

template <class Archive>
void transfer(const Fields<Archive>& field, Columns& columns) {
  for (const Column column : {Column::time, Column::weight}) {
    Array<const double> values = columns.contains(column) ? columns[column] : Array<const double>();
    field(std::to_string(static_cast<int>(column)), values);
    if (!values.empty()) columns[column] = values;
  }
}

}  // namespace swarmlf::detail
