// Continues a model on entries that have changed a little. Its units, λ, prior and blend stay as
// they were tuned, so the objective is fixed and no number of updates can make the rows drift.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "swarmlf/fitting/train_model.hpp"
#include "swarmlf/model/newcomer.hpp"

namespace swarmlf::detail {

class WarmStart {
 public:
  WarmStart(const Model& model, const Ratings& data, const Problem& problem, const Workers& workers)
      : model_(model),
        data_(data),
        problem_(problem),
        workers_(workers),
        blend_(model.blend.value_or(Blend())) {
    for (const Side side : both_sides) {
      in_model_[side] = translate(*data.ids(side).table, *model.sides[side].ids);
    }
  }

  /// The model's embeddings in the problem's order. A new id adds nothing to its partners'
  /// features.
  [[nodiscard]] PatternEncoder pattern() const {
    const PatternPrior& prior = *model_.prior;
    Matrix embeddings = Matrix::zeros(problem_.matrix.row_count(), prior.embeddings.users.width);
    for_ids([&](Side side, std::size_t index, std::size_t row) {
      const std::uint32_t known = in_model_[side][index];
      if (known == unknown_id) return;
      std::copy_n(prior.embeddings[side].row(known), embeddings.width, embeddings.row(row));
    });
    return {embeddings, prior.log_counts};
  }

  /// Before the blend. With a prior, the problem must have `pattern()`.
  [[nodiscard]] Matrix centres() const {
    const Layout& layout = model_.layout;
    Matrix centres = Matrix::unset(problem_.matrix.row_count(), layout.width());
    for_ids([&](Side side, std::size_t, std::size_t row) {
      layout.make_neutral(side, centres.row(row));
    });
    if (!model_.prior) return centres;
    const PerSide<Features> features =
        problem_.pattern.features(problem_.matrix, Part::all, workers_);
    for (const Side side : both_sides) {
      const RowRange rows = problem_.matrix.rows[side];
      const Matrix map = blend_.inverse().of_map(layout, side, model_.prior->maps[side]);
      Matrix own = centres.slice(rows.begin, rows.end);
      multiply(features[side].values, map, own, {0, rows.size()}, workers_);
    }
    return centres;
  }

  /// Before the blend. A new id is placed as a newcomer.
  [[nodiscard]] Matrix rows(const Matrix& centres) const {
    const PerSide<std::vector<NewEntries>> entries{new_entries(Side::users),
                                                   new_entries(Side::items)};
    Matrix rows = Matrix::unset(centres.rows(), centres.width);
    for_ids([&](Side side, std::size_t index, std::size_t row) {
      const std::uint32_t known = in_model_[side][index];
      if (known != unknown_id) {
        std::copy_n(model_.sides[side].row(known), rows.width, rows.row(row));
      } else {
        const NewEntries& own = entries[side][index];
        const Newcomer newcomer(model_, side, own.partners, own.values);
        std::copy_n(newcomer.row().data(), rows.width, rows.row(row));
      }
      blend_.undo(model_.layout, side, centres.row(row), rows.row(row));
    });
    return rows;
  }

 private:
  /// Those of an id that the model lacks, with partners as the model numbers them.
  struct NewEntries {
    std::vector<std::uint32_t> partners;
    std::vector<double> values;
  };

  /// Calls `task(side, index in the data, row in the problem)` for every id.
  template <class Task>
  void for_ids(const Task& task) const {
    for (const Side side : both_sides) {
      for_rows({0, data_.count(side)}, workers_,
               [&](std::size_t index) { task(side, index, problem_.row_of_index[side][index]); });
    }
  }

  [[nodiscard]] std::vector<NewEntries> new_entries(Side side) const {
    std::vector<NewEntries> found(data_.count(side));
    for (std::size_t at = 0; at < data_.size(); ++at) {
      const std::uint32_t own = data_.ids(side).indices[at];
      if (in_model_[side][own] != unknown_id) continue;
      found[own].partners.push_back(in_model_[other(side)][data_.ids(other(side)).indices[at]]);
      found[own].values.push_back(problem_.transform.bounds.clamp(data_.values()[at]));
    }
    return found;
  }

  const Model& model_;
  const Ratings& data_;
  const Problem& problem_;
  const Workers& workers_;
  Blend blend_;
  PerSide<Array<std::uint32_t>> in_model_;
};

/// `options` are those of the model, with what it tuned and no hold-out.
inline Model continue_model(const Model& model, const Ratings& data, const AnyOptions& options,
                            const Control& control) {
  const Solver solver = solver_for(options.with({{"pattern_prior", false}}));
  JobPlan plan = plan_for(solver.options);
  plan.units = model.transform;
  Job job(data, plan, control);
  const WarmStart start(model, data, job.problem(), job.workers());
  if (model.prior) job.keep_pattern(start.pattern());

  Training training = solver.prepare(job.problem(), job.workers(), job.log());
  require<FormatError>(training.state().layout() == model.layout,
                       "the model's settings do not match its factors");
  training.state().fix_centres(start.centres());
  training.adopt({.snapshot = {.factors = start.rows(training.state().centres()),
                               .ridges = {},
                               .noise = model.objective->noise},
                  .blend = model.blend.value_or(Blend()),
                  .tuned = model.tuned});
  training.resume_from_best();
  solver.resume(training);

  job.ignore_cancelling();
  Solution solution = solution_of(training, solver);
  if (model.prior) solution.maps = model.prior->maps;
  return job.finish(solution, solver.kind, solver.settings, Stop::max_steps);
}

}  // namespace swarmlf::detail
