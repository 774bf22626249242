// Turns rows in a problem's order into a model.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "swarmlf/fitting/calibration.hpp"
#include "swarmlf/model/model.hpp"
#include "swarmlf/objective/strangers.hpp"
#include "swarmlf/training/problem.hpp"

namespace swarmlf::detail {

/// What a solver found.
struct Solution {
  Layout layout;
  Matrix rows;                 ///< in the problem's order, ready to predict
  Part part = Part::training;  ///< what they were trained on
  RowObjective objective;
  std::optional<PerSide<ConstMatrix>> maps = {};  ///< the pattern prior's, if it is in use
  bool continues = false;  ///< whether an update may add entries to these rows
  Settings tuned = {};
  double error = worst_error;  ///< on the validation entries, in the units of the tiles
  Metric metric = Metric::rmse;
  std::vector<ScoredEntry> held_out = {};  ///< if the transform needs them
};

/// The rows at `order`, and then `spare` that are left unset.
inline Matrix reordered(const Matrix& rows, std::span<const std::uint32_t> order, std::size_t spare,
                        const Workers& workers) {
  Matrix result = Matrix::unset(order.size() + spare, rows.width);
  for_rows({0, order.size()}, workers, [&](std::size_t index) {
    std::copy_n(rows.row(order[index]), rows.width, result.row(index));
  });
  return result;
}

/// From the order of the problem's rows to that of the ids. Any number after those stays last.
inline Array<float> in_order_of_ids(std::span<const float> numbers, const Problem& problem,
                                    Side side) {
  const std::span<const std::uint32_t> order = problem.row_of_index[side];
  Array<float> sorted = Array<float>::copy_of(numbers);
  for (std::size_t index = 0; index < order.size(); ++index)
    sorted[index] = numbers[order[index] - problem.matrix.rows[side].begin];
  return sorted;
}

/// It frees the problem's entries before it copies the rows, to lower the peak.
inline Model assemble_model(Problem& problem, const Solution& solution, const Ratings& learnt,
                            const Workers& workers) {
  const Strangers strangers =
      StrangerFit(problem.matrix, solution.part, solution.rows, solution.layout, solution.objective,
                  solution.error, workers)
          .run();
  problem.matrix.tiles = {};

  Model model;
  model.tuned = solution.tuned;
  model.validation_error = problem.transform.outward_size(solution.error);
  model.tuned_entries = learnt.size();
  model.layout = solution.layout;
  model.transform = problem.transform;
  if (!model.transform.is_affine() && !solution.held_out.empty()) {
    if (solution.metric == Metric::rmse)
      model.transform = with_spreads(model.transform, solution.held_out);
    model.validation_error = outward_error(model.transform, solution.held_out, solution.metric);
  }
  model.objective = solution.objective;
  model.rated = learnt.pattern(workers);
  if (solution.continues) model.digest = Digest::of(learnt, workers);
  if (solution.maps) {
    model.prior = {
        .embeddings = {}, .maps = *solution.maps, .log_counts = problem.pattern.log_counts};
  }
  for (const Side side : both_sides) {
    const std::span<const std::uint32_t> order = problem.row_of_index[side];
    Matrix rows = reordered(solution.rows, order, 1, workers);
    std::copy_n(strangers.rows.row(static_cast<std::size_t>(side)), rows.width,
                rows.row(order.size()));
    Shifts shifts = strangers.shifts[side];
    shifts.unknown = in_order_of_ids(shifts.unknown, problem, side);
    model.sides[side] = {.ids = learnt.ids(side).table, .rows = rows, .shifts = shifts};
    if (model.prior) {
      model.prior->embeddings[side] = reordered(problem.pattern.embeddings, order, 0, workers);
      // The rest belongs to the caller's features, which get a map of their own.
      model.prior->maps[side] = model.prior->maps[side].slice(0, problem.pattern.embeddings.width);
    }
  }
  if (model.transform.bends()) {
    for (const Side side : both_sides) {
      model.sides[side].shifts.doubt = calibrated_doubt(model, side, problem.row_of_index[side],
                                                        problem.matrix.counts(solution.part));
    }
  }
  return model;
}

}  // namespace swarmlf::detail
