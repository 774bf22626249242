// Finds stray values, such as a Unix time among stars. By their distance from the median, they are
// the few values beyond a gap: each is many times as far out as any of the rest. Values beyond a
// moderate gap are real if they gather in some rows or columns, since a model can then learn them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "swarmlf/data/outliers.hpp"
#include "swarmlf/data/ratings.hpp"

namespace swarmlf::detail {

struct FarEntry {
  double distance;
  std::size_t position;
};

/// The chance that another entry of a far entry's user, or of its item, is far too.
inline double clustering(const Ratings& data, Side side, std::span<const FarEntry> far) {
  const Array<const std::uint32_t>& ids = data.ids(side).indices;
  std::map<std::uint32_t, double> far_counts;
  for (const FarEntry& entry : far) far_counts[ids[entry.position]] += 1;
  std::vector<double> counts(data.count(side));
  for (const std::uint32_t id : ids) counts[id] += 1;
  double chances = 0;
  for (const auto& [id, count] : far_counts) {
    chances += count * (count - 1) / std::max(counts[id] - 1, 1.0);
  }
  return chances / static_cast<double>(far.size());
}

inline bool are_wild(const Ratings& data, std::span<const FarEntry> far, double rest_distance) {
  const double gap = far.front().distance / rest_distance;
  if (!(rest_distance > 0 && gap > constants::wild_gap)) return false;
  return gap > constants::certain_wild_gap ||
         std::max(clustering(data, Side::users, far), clustering(data, Side::items, far)) <
             constants::real_clustering;
}

/// The entries further than `distance` from `middle`, nearest first.
inline std::vector<FarEntry> far_entries(std::span<const double> values, double middle,
                                         double distance, const Workers& workers) {
  const auto find = [&](std::size_t begin, std::size_t end) {
    std::vector<FarEntry> some;
    for (std::size_t at = begin; at < end; ++at) {
      const double own = std::abs(values[at] - middle);
      if (own > distance) some.push_back({.distance = own, .position = at});
    }
    return some;
  };
  std::vector<FarEntry> far;
  for (const auto& some : workers.map_ranges(values.size(), entry_grain, find)) {
    far.insert(far.end(), some.begin(), some.end());
  }
  std::sort(far.begin(), far.end(), [](const FarEntry& left, const FarEntry& right) {
    return left.distance < right.distance;
  });
  return far;
}

/// The range of the other values if some are wild, and otherwise no limits. At most one value in a
/// hundred is wild, or one in all.
inline Interval wild_limits(const Ratings& data, const Workers& workers) {
  const std::span<const double> values = data.values();
  if (static_cast<double>(values.size()) < constants::least_entries_for_wild) return {};
  std::vector<double> distances = sample_of(values);
  const double middle = nth_smallest(distances, distances.size() / 2);
  for (double& value : distances) value = std::abs(value - middle);
  const std::size_t suspects = std::max<std::size_t>(1, distances.size() / 100);
  double rest_distance = nth_smallest(distances, distances.size() - 1 - suspects);
  if (far_entries(values, middle, constants::wild_gap * rest_distance, workers).empty()) return {};

  const std::vector<FarEntry> far = far_entries(values, middle, rest_distance, workers);
  for (std::size_t first = 0; first < far.size(); rest_distance = far[first++].distance) {
    if (!are_wild(data, std::span(far).subspan(first), rest_distance)) continue;
    Interval rest = Interval::empty();
    for (const double value : values) {
      if (std::abs(value - middle) <= rest_distance) rest.cover({value, value});
    }
    return rest;
  }
  return {};
}

}  // namespace swarmlf::detail
