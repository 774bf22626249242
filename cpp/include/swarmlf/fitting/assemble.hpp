// Turns the best factors of a training into a model.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "swarmlf/model/model.hpp"
#include "swarmlf/training/training.hpp"

namespace swarmlf::detail {

/// Without biases, the average row is what is known of a stranger.
inline void average_rows(const Training& training, Side side, float* average) {
  const Array<float>& counts = training.problem.counts(training.best.part);
  std::vector<double> sums(training.factors.width);
  double rows = 0;
  for (std::size_t row = training.problem.rows[side].begin; row < training.problem.rows[side].end;
       ++row) {
    if (counts[row] == 0) continue;
    ++rows;
    for (std::size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] += training.factors.row(row)[lane];
  }
  for (std::size_t lane = 0; lane < sums.size(); ++lane)
    average[lane] = static_cast<float>(sums[lane] / rows);
}

inline void take_prior(const Training& training, Side side, const Array<std::uint32_t>& source_rows,
                       ModelSide& target) {
  const Matrix& votes = training.problem.votes;
  target.votes = Matrix::unset(source_rows.size(), votes.width);
  for_rows({0, source_rows.size()}, training.workers, [&](std::size_t index) {
    std::copy_n(votes.row(source_rows[index]), votes.width, target.votes.row(index));
  });
  target.prior_map = training.prior->maps[side];
  for (std::size_t feature = 0; feature < votes.width; ++feature) {
    float* row = target.prior_map.row(feature);
    training.best.blend.apply(training.layout, side, row, row, feature == 0);
  }
  target.ridges = training.best.ridges[side];
  target.log_counts = training.problem.log_counts[side];
}

/// Uses `training` up. Its problem was made from `source`; the model gets the ids of `known`.
inline Model assemble_model(Training& training, const Ratings& source, const Ratings& known) {
  training.restore_best();
  training.objective.set_reg(training.best.tuned.at("reg"));
  training.best.factors = {};
  const Problem& problem = training.problem;
  const Layout& layout = training.layout;

  Model model;
  model.tuned = training.best.tuned;
  model.tuned["rank"] = static_cast<double>(layout.rank);
  model.history = training.log.history;
  model.layout = layout;
  model.scale = problem.scale;
  model.loss = training.objective.loss;
  model.blend = training.best.blend;
  model.noise = training.best.noise;
  model.rated = known.pattern();

  PerSide<Array<std::uint32_t>> source_rows;
  for (const Side side : both_sides) {
    ModelSide& target = model.sides[side];
    target.ids = known.ids(side).table;
    target.penalty = training.objective.penalties()[side];
    source_rows[side] = translate(*target.ids, *source.ids(side).table);
    for (std::uint32_t& row : source_rows[side])
      row = problem.row_of_index[problem.rows[side].begin + row];
    if (!training.best.ridges[side].empty()) take_prior(training, side, source_rows[side], target);
  }
  for (const Side side : both_sides) {
    ModelSide& target = model.sides[side];
    target.rows = Matrix::unset(target.count() + std::size_t{1}, layout.width());
    float* stranger = target.rows.row(target.count());
    model.centre(side, {}, stranger);
    if (!layout.biases) average_rows(training, side, stranger);
    for_rows({0, target.count()}, training.workers, [&](std::size_t index) {
      const std::uint32_t row = source_rows[side][index];
      const bool trained = problem.counts(training.best.part)[row] > 0;
      std::copy_n(trained ? training.factors.row(row) : stranger, layout.width(),
                  target.rows.row(index));
      if (trained && training.options.blend)
        model.blend.apply(layout, side, training.centres.row(row), target.rows.row(index));
    });
  }
  return model;
}

}  // namespace swarmlf::detail
