// Everything about the data that a solver needs and never changes. Trials share one Problem.
//
// Users and then items are rows of one matrix. Each side is in a random order, so that no band of
// tiles holds only old or only popular ids.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>

#include "swarmlf/base/machine.hpp"
#include "swarmlf/base/random.hpp"
#include "swarmlf/data/ratings.hpp"
#include "swarmlf/data/tiling.hpp"
#include "swarmlf/data/transform.hpp"
#include "swarmlf/linalg/dense.hpp"
#include "swarmlf/objective/biases.hpp"
#include "swarmlf/objective/pattern_features.hpp"
#include "swarmlf/training/options.hpp"

namespace swarmlf::detail {

/// Says which entries are held out for validation.
class HoldOut {
 public:
  /// The entries from `first` on.
  static HoldOut tail(std::size_t first) { return {first, 0, 0}; }

  /// A random share of `count` entries, or none if that would leave nothing to train on.
  static HoldOut share(double fraction, std::size_t count, std::uint64_t seed) {
    // Half a million entries measure an error well enough; more would only slow every sweep.
    fraction = or_else(fraction, std::min(0.125, 5e5 / static_cast<double>(count)));
    const HoldOut random(count, static_cast<std::uint64_t>(fraction * 0x1p64), seed);
    for (std::size_t at = 0; at < count; ++at) {
      if (!random(at)) return random;
    }
    return tail(count);
  }

  [[nodiscard]] std::size_t tail_start() const { return first_; }

  bool operator()(std::size_t index) const {
    return index >= first_ || random_.at(index) < threshold_;
  }

 private:
  HoldOut(std::size_t first, std::uint64_t threshold, std::uint64_t seed)
      : first_(first), threshold_(threshold), random_(seed, Stream::hold_out) {}

  std::size_t first_;
  std::uint64_t threshold_;
  Random random_;
};

inline bool is_thin(std::size_t entries, std::size_t rows) { return entries < 6 * rows; }

/// A row's width when the rank is left open, and the number of pattern features. Work on rows
/// grows with the square of the width, and rows with few entries cannot use a large one.
inline std::size_t natural_width(std::size_t entries, std::size_t rows) {
  return is_thin(entries, rows) ? 32 : 64;
}

struct Problem {
  PerSide<RowRange> rows;
  Array<std::uint32_t> row_of_index;  ///< for the indices of users, and then those of items
  Scale scale;
  Tiles tiles;
  Array<float> training_counts;
  Array<float> all_counts;
  Baseline baseline;
  double residual_scale = 1;  ///< below 1 where biases leave factors unusually little to explain
  Matrix votes;               ///< empty without the pattern prior
  Matrix features;            ///< from the training entries
  PerSide<LogCounts> log_counts;

  [[nodiscard]] std::size_t row_count() const { return rows.items.end; }
  [[nodiscard]] bool has_validation() const { return !tiles.of(Part::validation).empty(); }
  /// Whether the rows outgrow L2, and a band has few entries for each row that streams past it.
  [[nodiscard]] bool rows_are_cold() const {
    const std::size_t streamed = std::min(rows.users.size(), rows.items.size());
    return row_count() > 8192 && tiles.entries.size() < 16 * tiles.bands * streamed;
  }
  /// The share of the validation error that one choice can gain by luck alone.
  [[nodiscard]] double luck() const {
    return 3 / (static_cast<double>(tiles.of(Part::validation).size()) + 100);
  }
  /// Whether some value lies a dozen deviations from the centre.
  [[nodiscard]] bool has_outliers() const {
    return std::max(scale.inward(scale.high), -scale.inward(scale.low)) >
           12 * std::max(1.0, baseline.deviation);
  }
  /// Whether training on the validation entries too would add much.
  [[nodiscard]] bool validation_matters() const {
    return tiles.of(Part::validation).size() * 50 > tiles.entries.size();
  }
  [[nodiscard]] const Array<float>& counts(Part part) const {
    return part == Part::all ? all_counts : training_counts;
  }
  [[nodiscard]] PatternMatrix pattern(Part part, const Workers& workers) const {
    return {tiles, part, rows, counts(part), workers};
  }
};

inline void shuffle_rows(Problem& problem, std::uint64_t seed) {
  problem.row_of_index = Array<std::uint32_t>(problem.row_count());
  std::iota(problem.row_of_index.begin(), problem.row_of_index.end(), 0);
  Random random(seed, Stream::slots);
  for (const Side side : both_sides) {
    random.shuffle(std::span(problem.row_of_index)
                       .subspan(problem.rows[side].begin, problem.rows[side].size()));
  }
}

inline void count_all_entries(Problem& problem, const Ratings& data, const Workers& workers) {
  problem.all_counts = Array<float>(problem.row_count());
  Array<std::uint32_t> item_counts(data.count(Side::items), 0);
  for (std::size_t user = 0; user < data.count(Side::users); ++user) {
    const std::span<const std::uint32_t> items = data.pattern().of(user);
    problem.all_counts[problem.row_of_index[user]] = static_cast<float>(items.size());
    for (const std::uint32_t item : items) ++item_counts[item];
    if (user % row_grain == 0) workers.poll();
  }
  for (std::size_t item = 0; item < item_counts.size(); ++item) {
    problem.all_counts[problem.row_of_index[problem.rows.items.begin + item]] =
        static_cast<float>(item_counts[item]);
  }
}

inline void count_training_entries(Problem& problem) {
  Array<std::uint32_t> held(problem.row_count(), 0);
  for (const Entry& entry : problem.tiles.of(Part::validation)) {
    ++held[entry.user];
    ++held[entry.item];
  }
  problem.training_counts = Array<float>(problem.row_count());
  for (std::size_t row = 0; row < held.size(); ++row) {
    problem.training_counts[row] = problem.all_counts[row] - static_cast<float>(held[row]);
  }
}

/// `kept_scale` continues the units of a fitted model.
inline Problem make_problem(const Ratings& data, const HoldOut& held_out,
                            const CommonOptions& options, const Workers& workers,
                            const Scale* kept_scale = nullptr) {
  Problem problem;
  const std::size_t users = data.count(Side::users);
  problem.rows = {{0, users}, {users, users + data.count(Side::items)}};
  const std::size_t feature_count =
      options.pattern_prior ? natural_width(data.size(), problem.row_count()) : 0;
  require_memory(
      static_cast<double>(data.size() * sizeof(Entry) +
                          problem.row_count() * (2 * feature_count + 12) * sizeof(float)),
      "arranging the entries");

  const double* values = data.values().data();
  const std::span<const double> known(values, held_out.tail_start());
  const Fence fence = options.trains_for_mae() ? Fence::around(known) : Fence();
  problem.scale = Scale::of(known, fence, options.standardize, options.biases, workers);
  if (kept_scale != nullptr) {
    problem.scale.offset = kept_scale->offset;
    problem.scale.unit = kept_scale->unit;
  }

  shuffle_rows(problem, options.random_state);
  count_all_entries(problem, data, workers);
  const auto entry = [user_rows = problem.row_of_index.data(),
                      item_rows = problem.row_of_index.data() + users,
                      user_indices = data.ids(Side::users).indices.data(),
                      item_indices = data.ids(Side::items).indices.data(), values, fence,
                      scale = problem.scale](std::size_t at) {
    return Entry{user_rows[user_indices[at]], item_rows[item_indices[at]],
                 scale.inward(fence(values[at]))};
  };
  problem.tiles =
      Grid(problem.rows, problem.all_counts, data.size())
          .fill(
              data.size(), entry,
              [&](std::size_t at) { return held_out(at) ? Part::validation : Part::training; },
              options.random_state, workers);
  count_training_entries(problem);

  problem.baseline =
      fit_baseline(problem.tiles, problem.rows, problem.training_counts, options.biases, workers);
  if (options.standardize && options.biases)
    problem.residual_scale = std::clamp(problem.baseline.deviation / 0.5, 1e-4, 1.0);
  if (options.pattern_prior) {
    const PatternMatrix pattern = problem.pattern(Part::training, workers);
    for (const Side side : both_sides) {
      problem.log_counts[side] = LogCounts::of(
          pattern.counts.subspan(problem.rows[side].begin, problem.rows[side].size()));
    }
    problem.votes = PatternSvd(pattern, feature_count, options.random_state).votes();
    problem.features = pattern.features(problem.votes, problem.log_counts);
  }
  return problem;
}

}  // namespace swarmlf::detail
