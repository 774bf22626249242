// Turns a model back into a starting point, for data that has grown.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "swarmlf/model/newcomer.hpp"
#include "swarmlf/training/training.hpp"

namespace swarmlf::detail {

/// The entries of each id that the model lacks, with partners as the model numbers them.
struct NewEntries {
  std::vector<std::uint32_t> partners;
  std::vector<double> values;
};

inline std::vector<NewEntries> new_entries(const Ratings& data, Side side,
                                           const PerSide<Array<std::uint32_t>>& in_model) {
  std::vector<NewEntries> found(data.count(side));
  for (std::size_t at = 0; at < data.size(); ++at) {
    const std::uint32_t own = data.ids(side).indices[at];
    if (in_model[side][own] != unknown_id) continue;
    found[own].partners.push_back(in_model[other(side)][data.ids(other(side)).indices[at]]);
    found[own].values.push_back(data.values()[at]);
  }
  return found;
}

/// The model's rows where `data` has the same ids. A new id keeps the training's own start, which
/// has its bias; without biases that start is too far off, and it is placed as a newcomer.
inline Snapshot snapshot_of(const Model& model, const Ratings& data, Training& training) {
  Snapshot start{training.factors, {}, model.blend, model.noise, model.tuned};
  PerSide<Array<std::uint32_t>> in_model;
  for (const Side side : both_sides)
    in_model[side] = translate(*data.ids(side).table, *model.sides[side].ids);
  for (const Side side : both_sides) {
    const auto entries =
        model.layout.biases ? std::vector<NewEntries>() : new_entries(data, side, in_model);
    for_rows({0, data.count(side)}, training.workers, [&](std::size_t index) {
      float* row = start.factors.row(
          training.problem.row_of_index[training.problem.rows[side].begin + index]);
      if (in_model[side][index] != unknown_id) {
        std::copy_n(model.sides[side].row(in_model[side][index]), start.factors.width, row);
      } else if (!entries.empty()) {
        const Newcomer newcomer(model, side, entries[index].partners, entries[index].values);
        std::copy(newcomer.row().begin(), newcomer.row().end(), row);
      }
    });
    start.ridges[side] = model.sides[side].ridges;
  }
  return start;
}

}  // namespace swarmlf::detail
