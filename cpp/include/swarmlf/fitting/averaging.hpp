// On small data one fit owes much to its hold-out and its start. The mean of a few fits owes less,
// and is more accurate. Factors are defined only up to a rotation, so each fit's are first turned
// onto the first's; the mean is then still two matrices of the same rank.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "swarmlf/fitting/changes.hpp"
#include "swarmlf/fitting/train_model.hpp"
#include "swarmlf/linalg/procrustes.hpp"

namespace swarmlf::detail {

using Sides = PerSide<ModelSide>;

/// It leaves the lanes of biases as they are.
inline Matrix rotation_onto(const Sides& target, const Sides& sides, const Layout& layout,
                            const Workers& workers) {
  SmallMatrix overlap(layout.width(), layout.width());
  for (const Side side : both_sides) {
    const ConstMatrix& rows = sides[side].rows;
    const SmallMatrix own =
        cross_product(rows, nullptr, target[side].rows, {0, rows.rows()}, workers);
    for (std::size_t row = layout.first_factor(); row < own.rows(); ++row) {
      for (std::size_t lane = layout.first_factor(); lane < own.columns(); ++lane) {
        overlap(row, lane) += own(row, lane);
      }
    }
  }
  Matrix rotation = best_rotation(overlap, workers);
  for (std::size_t lane = 0; lane < layout.first_factor(); ++lane) rotation.row(lane)[lane] = 1;
  return rotation;
}

/// All but the rows and their shifts stays the first fit's.
inline void average_rows(Model& first, const std::vector<Sides>& others, const Workers& workers) {
  std::vector<Matrix> rotations(others.size());
  for (std::size_t at = 0; at < others.size(); ++at)
    rotations[at] = rotation_onto(first.sides, others[at], first.layout, workers);
  for (const Side side : both_sides) {
    Matrix rows = first.sides[side].rows.clone();
    Array<float> shifts = Array<float>::copy_of(first.sides[side].shifts.unknown);
    Matrix turned = Matrix::unset(rows.rows(), rows.width);
    for (std::size_t at = 0; at < others.size(); ++at) {
      const ModelSide& own = others[at][side];
      multiply(own.rows, rotations[at], turned, {0, turned.rows()}, workers);
      kernels::active().add_scaled(rows.row(0), 1, turned.row(0), turned.values.size(),
                                   rows.row(0));
      std::ranges::transform(shifts, own.shifts.unknown, shifts.begin(), std::plus());
    }
    for (const std::span<float> sums : {std::span<float>(rows.values), std::span<float>(shifts)}) {
      for (float& sum : sums) sum /= static_cast<float>(others.size() + 1);
    }
    first.sides[side].rows = rows;
    first.sides[side].shifts.unknown = shifts;
  }
}

/// In entries. PSLF's further fits cost a fifth of its first, which searched.
inline double fit_budget(const PlfaOptions& /*options*/) { return constants::averaging_entries; }
inline double fit_budget(const PslfOptions& /*options*/) {
  return 2 * constants::averaging_entries;
}

inline Settings clear_findings(const PlfaOptions& /*options*/, const Model& /*first*/) {
  return {};
}

/// The settings that the search chose, if it clearly gained on its first trial.
inline Settings clear_findings(const PslfOptions& /*options*/, const Model& first) {
  Settings found;
  double start_error = 0;
  for (const auto& [name, column] : first.history.columns) {
    if (name == "error") start_error = column.front();
    if (first.tuned.contains(name)) found[name] = first.tuned.at(name);
  }
  const bool gained = first.validation_error < (1 - constants::clear_search_gain) * start_error;
  for (const char* name : {"reg_warmup", "max_steps"}) {
    if (first.tuned.contains(name)) found[name] = first.tuned.at(name);
  }
  return gained ? found : Settings();
}

/// Makes the fits that `n_fits` asks for beyond the first, each with a seed of its own. None of
/// them searches again.
template <std::derived_from<AveragingSettings> Options>
Model with_further_fits(Model first, const Ratings& data, const Options& options,
                        const Control& control) {
  const auto affordable = static_cast<int>(std::clamp(
      fit_budget(options) / static_cast<double>(data.size()), 1.0, constants::most_fits));
  const int fits = options.n_fits != 0 ? options.n_fits : affordable;
  first.tuned["n_fits"] = 1;
  if (fits == 1 || first.stop == Stop::cancelled) return first;

  // A small fit cannot keep several threads busy, and is over too soon to need cancelling.
  const bool side_by_side = fits <= affordable && first.layout.width() <= 64;
  Control quiet = control;
  quiet.on_progress = {};
  if (side_by_side) {
    quiet.threads = 1;
    quiet.cancelled = {};
  }
  AnyOptions further = with_settings(options, clear_findings(options, first));
  if (std::isfinite(first.validation_error)) further = with_hold_out(further);
  const Random seeds(options.random_state, Stream::hold_out, 1);
  std::vector<Sides> others(fits - 1);
  const auto fit_further = [&](std::size_t index) {
    const Solver solver = solver_for(further.with({{"random_state", seeds.at(index) >> 16U}}));
    const Model model = fit_once(data, solver, quiet);
    if (model.stop == Stop::cancelled) throw Cancelled();
    others[index] = model.sides;
  };
  try {
    if (side_by_side) {
      Workers(control.threads, control.cancelled).for_each(others.size(), fit_further);
    } else {
      for (std::size_t index = 0; index < others.size(); ++index) fit_further(index);
    }
  } catch (const Cancelled&) {
    first.stop = Stop::cancelled;
    return first;
  }
  Model mean = first;
  average_rows(mean, others, control.threads);
  // Under little noise, fits can differ by more than a rotation, or one may not have converged.
  const double allowed = std::max(
      constants::spoilt_mean * sampled_error(first, data, options.metric), first.validation_error);
  if (sampled_error(mean, data, options.metric) > allowed) return first;
  mean.tuned["n_fits"] = fits;
  mean.digest.reset();  // Added entries would be fitted once, not averaged.
  return mean;
}

template <class Options>
Model with_further_fits(Model only, const Ratings& /*data*/, const Options& /*options*/,
                        const Control& /*control*/) {
  return only;
}

}  // namespace swarmlf::detail
