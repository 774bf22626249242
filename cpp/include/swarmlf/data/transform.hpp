// How a model's values become scores, and back: one map for all, or one for each item.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "swarmlf/archive/archive.hpp"
#include "swarmlf/data/value_map.hpp"

namespace swarmlf::detail {

struct Transform {
  ValueMap shared;                     ///< of all values, and so of an unknown item's
  Array<const ValueMap> columns = {};  ///< by item index; empty if `shared` serves all
  bool scales_columns = false;         ///< or else they differ only in their bounds
  double slope = 1;  ///< the root mean square, over the entries, of the maps' slopes

  [[nodiscard]] const ValueMap& of(std::size_t item) const {
    return item < columns.size() ? columns[item] : shared;
  }

  /// Whether every value is offset + unit · score.
  [[nodiscard]] bool is_affine() const { return !scales_columns && !shared.bends(); }

  /// Whether a score gives the same prediction for every item.
  [[nodiscard]] bool is_uniform() const {
    return std::ranges::all_of(columns, [&](const ValueMap& map) { return map == shared; });
  }

  [[nodiscard]] bool bends() const {
    return shared.bends() || std::ranges::any_of(columns, &ValueMap::bends);
  }

  /// A difference of scores, such as an error, in the caller's units. It is exact only if affine.
  [[nodiscard]] double outward_size(double size) const { return size * slope; }

  /// Of the mean value; with scaled columns, of each one's own.
  [[nodiscard]] float mean_score() const { return shared.inward(shared.mean); }

  /// For each item, the score of the mean of all values. Empty if that is `mean_score` for all.
  [[nodiscard]] std::vector<float> mean_scores() const {
    std::vector<float> found;
    for (std::size_t item = 0; scales_columns && item < columns.size(); ++item) {
      found.push_back(columns[item].inward_tamed(shared.mean));
    }
    return found;
  }

  /// The range of the training scores.
  [[nodiscard]] Interval scores() const {
    Interval all = Interval::empty();
    for (const ValueMap& map : scales_columns ? std::span(columns) : std::span(&shared, 1)) {
      all.cover({map.inward(map.range.low), map.inward(map.range.high)});
    }
    return all;
  }

  /// Whether two affine transforms differ by less than `share` of a unit.
  [[nodiscard]] bool is_near(const Transform& other, double share) const {
    return std::max(std::abs(shared.offset - other.shared.offset),
                    std::abs(shared.unit - other.shared.unit)) <= share * shared.unit;
  }
};

/// The numbers of an affine map that clips to its range, which every model file has.
template <class Archive>
void transfer_scale(const Fields<Archive>& field, ValueMap& map) {
  field("scale.offset", map.offset);
  field("scale.unit", map.unit);
  field("scale.mean", map.mean);
  field("scale.low", map.range.low);
  field("scale.high", map.range.high);
}

inline constexpr std::size_t numbers_in_map = sizeof(ValueMap) / sizeof(double);

inline void write_maps(const Fields<Writer>& field, const std::string& name,
                       std::span<const ValueMap> maps) {
  field.archive.add_copy(field.prefix + name, bytes_of(maps.data(), maps.size()),
                         {maps.size(), numbers_in_map});
}

inline Array<ValueMap> read_maps(const Fields<Reader>& field, const std::string& name) {
  Array<double> numbers;
  field(name, numbers);
  Reader::check(numbers.size() % numbers_in_map == 0, field.prefix + name);
  Array<ValueMap> maps(numbers.size() / numbers_in_map);
  std::ranges::copy(bytes_of(numbers.data(), numbers.size()), reinterpret_cast<char*>(maps.data()));
  return maps;
}

template <class Archive>
void transfer(const Fields<Archive>& field, Transform& transform) {
  auto& [shared, columns, scales_columns, slope] = transform;
  if constexpr (std::is_same_v<Archive, Writer>) {
    write_maps(field, "transform.shared", {&shared, 1});
    write_maps(field, "transform.columns", columns);
  } else {
    const Array<ValueMap> one = read_maps(field, "transform.shared");
    Reader::check(one.size() == 1, "transform.shared");
    shared = one[0];
    columns = read_maps(field, "transform.columns");
  }
  field("transform.scales_columns", scales_columns);
  field("transform.slope", slope);
}

}  // namespace swarmlf::detail
