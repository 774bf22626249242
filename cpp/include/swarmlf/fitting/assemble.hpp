#pragma once
#include "swarmlf/model/model.hpp"
#include "swarmlf/training/training.hpp"
namespace swarmlf::detail {
inline Model assemble_model(Training& training, const Ratings& source, const Ratings& known) {
  training.finish();
  const Problem& problem = training.problem();
  const State& state = training.state();
  const Layout& layout = state.layout();
  const Array<float>& counts = problem.matrix.counts(state.part());
  Model model;
  model.tuned = training.best().tuned;
  model.tuned["rank"] = layout.rank;
  model.layout = layout;
  model.transform = problem.transform;
  model.objective = {state.objective().penalties(), state.objective().loss(),
                     training.best().snapshot.noise};
  model.blend = training.best().blend;
  model.rated = known.pattern();
  PerSide<Array<std::uint32_t>> source_rows;
  if (!training.best().snapshot.ridges.users.empty()) model.prior.emplace();
  for (const Side side : both_sides) {
    ModelSide& target = model.sides[side];
    target.ids = known.ids(side).table;
    source_rows[side] = translate(*target.ids, *source.ids(side).table);
    for (std::uint32_t& row : source_rows[side]) row = problem.row_of_index[side][row];
    if (!model.prior) continue;
    const Matrix& votes = problem.pattern.embeddings;
    Matrix own = Matrix::unset(target.count(), votes.width);
    for (std::size_t i = 0; i < target.count(); ++i)
      std::copy_n(votes.row(source_rows[side][i]), votes.width, own.row(i));
    Matrix map = (*state.priors())[side].map();
    for (std::size_t f = 0; f < votes.width; ++f)
      model.blend->apply(layout, side, map.row(f), map.row(f), f == 0);
    model.prior->embeddings[side] = own;
    model.prior->maps[side] = map;
    model.prior->log_counts = problem.pattern.log_counts;
  }
  for (const Side side : both_sides) {
    ModelSide& target = model.sides[side];
    Matrix rows = Matrix::unset(target.count() + std::size_t{1}, layout.width());
    float* stranger = rows.row(target.count());
    model.centre(side, {}, stranger);
    if (!layout.biases) {
      std::vector<double> sums(layout.width());
      double n = 0;
      for (std::size_t row = problem.matrix.rows[side].begin; row < problem.matrix.rows[side].end;
           ++row) {
        if (counts[row] == 0) continue;
        ++n;
        for (std::size_t lane = 0; lane < sums.size(); ++lane)
          sums[lane] += state.factors().row(row)[lane];
      }
      for (std::size_t lane = 0; lane < sums.size(); ++lane)
        stranger[lane] = static_cast<float>(sums[lane] / n);
    }
    for (std::size_t index = 0; index < target.count(); ++index) {
      const std::uint32_t row = source_rows[side][index];
      const bool trained = counts[row] > 0;
      std::copy_n(trained ? state.factors().row(row) : stranger, layout.width(), rows.row(index));
      if (trained && training.options().blend)
        model.blend->apply(layout, side, state.centres().row(row), rows.row(index));
    }
    target.rows = rows;
  }
  return model;
}
}  // namespace swarmlf::detail
