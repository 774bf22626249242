// The known entries of a matrix, with ids turned into indices and no pair twice.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "swarmlf/base/array.hpp"
#include "swarmlf/base/buckets.hpp"
#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/lazy.hpp"
#include "swarmlf/base/numbers.hpp"
#include "swarmlf/base/workers.hpp"
#include "swarmlf/data/columns.hpp"
#include "swarmlf/data/descriptions.hpp"
#include "swarmlf/data/id_column.hpp"
#include "swarmlf/data/pattern.hpp"
#include "swarmlf/data/repeats.hpp"
#include "swarmlf/data/sides.hpp"

namespace swarmlf::detail {

/// The share of the cells that are known.
inline double density_of(std::size_t entries, std::size_t users, std::size_t items) {
  return static_cast<double>(entries) / static_cast<double>(users) / static_cast<double>(items);
}

/// What was left out while making Ratings.
struct Dropped {
  std::size_t unknown = 0;     ///< entries whose value was NaN
  std::size_t weightless = 0;  ///< the others whose weight was 0
  std::size_t repeats = 0;     ///< entries whose pair came again
  Array<std::size_t> kept;     ///< the positions of the rest; empty if nothing was left out
};

class Ratings {
 public:
  /// From three indexable ranges. Ids are integers or strings; NaN values are unknown, and a
  /// repeated pair keeps its last value.
  template <class Users, class Items, class Values>
  Ratings(const Users& users, const Items& items, const Values& values, const Workers& workers = {})
      : Ratings({IdColumn::of(users, workers), IdColumn::of(items, workers)},
                Numbers::copy_of(values, workers), {}, Duplicates::last, nullptr, workers) {}

  /// Events: every value is 1.
  template <class Users, class Items>
  Ratings(const Users& users, const Items& items)
      : Ratings(users, items, Array<float>(std::size(users), 1.0F)) {}

  Ratings(PerSide<IdColumn> ids, Numbers values, Columns columns, Duplicates duplicates,
          Dropped* dropped, const Workers& workers)
      : ids_(std::move(ids)), values_(std::move(values)), columns_(std::move(columns)) {
    require(ids_.users.indices.size() == size() && ids_.items.indices.size() == size(),
            "users, items and values must have the same length, but have " +
                std::to_string(ids_.users.indices.size()) + ", " +
                std::to_string(ids_.items.indices.size()) + " and " + std::to_string(size()));
    require(size() > 0, "the data is empty: there are no entries");
    require(size() <= max_entries, "too many entries: the limit is 2^40");
    check_columns();
    const Spill spilling = spill();
    Dropped found;
    found.unknown = count_unknown(workers);
    require(found.unknown < size(), "the data is empty: every value is NaN");
    found.weightless = forget_weightless();
    require(found.unknown + found.weightless < size(), "the data is empty: every weight is 0");
    if (found.unknown + found.weightless > 0 || has_repeats(workers))
      clean(duplicates, found, workers);
    if (dropped != nullptr) *dropped = std::move(found);
  }

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] const IdColumn& ids(Side side) const { return ids_[side]; }
  [[nodiscard]] std::size_t count(Side side) const { return ids_[side].table->size(); }
  [[nodiscard]] const Numbers& values() const { return values_; }
  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] double density() const {
    return density_of(size(), count(Side::users), count(Side::items));
  }
  /// It is made on first use, which a fit puts off until its tiles are gone.
  [[nodiscard]] const Pattern& pattern(const Workers& workers) const {
    return pattern_.get([&] { return make_pattern(workers); });
  }

  /// While the result lasts, large arrays go to disk if the entries are there.
  [[nodiscard]] Spill spill() const { return Spill(ids_.users.indices); }
  /// The folder that they were mapped from, or an empty path.
  [[nodiscard]] std::filesystem::path store() const {
    return Mapping::store_of(ids_.users.indices.owner());
  }

  [[nodiscard]] bool shares_values_with(const Ratings& other) const {
    return values_.floats().data() == other.values_.floats().data() &&
           values_.doubles().data() == other.values_.doubles().data();
  }

  /// Empty if the entries have no such column.
  [[nodiscard]] std::span<const double> column(Column name) const {
    return columns_.contains(name) ? columns_.at(name) : std::span<const double>();
  }

  /// As multiples of their mean. Empty where all are equal.
  [[nodiscard]] Array<const float> relative_weights() const {
    if (!has_uneven_weights(columns_)) return {};
    return detail::relative_weights(column(Column::weight), size());
  }

  /// Only their ratios count, and an entry of weight 0 is left out.
  template <class Weights>
  [[nodiscard]] Ratings with_weights(const Weights& weights, const Workers& workers = {}) const {
    Columns columns = columns_;
    columns[Column::weight] = converted<double>(weights, workers);
    return remade(ids_, values_, columns, nullptr, workers);
  }

  [[nodiscard]] Ratings with_values(const Numbers& values, const Workers& workers = {}) const {
    return remade(ids_, values, columns_, nullptr, workers);
  }

  /// In any unit. NaN is no time.
  template <class Times>
  [[nodiscard]] Ratings with_times(const Times& times, const Workers& workers = {}) const {
    Columns columns = columns_;
    columns[Column::time] = converted<double>(times, workers);
    return with_columns(columns);
  }

  /// With what is known of its users, or of its items. The table may have ids without entries.
  [[nodiscard]] Ratings with_features(Side side, const FeatureTable& table,
                                      const Workers& workers = {}) const {
    const Array<std::uint32_t> found = translate(*ids_[side].table, *table.ids());
    require(std::ranges::min(found) != unknown_id,
            "the " + name_of(side) + " features match no " + name_of(side) +
                ": they have ids such as '" + std::string(table.ids()->text(0)) +
                "', and the entries such as '" + std::string(ids_[side].table->text(0)) + "'");
    return with_descriptions(side, Descriptions::of(table, workers));
  }

  [[nodiscard]] Ratings with_descriptions(Side side,
                                          std::shared_ptr<const Descriptions> described) const {
    Ratings same = *this;
    same.descriptions_[side] = std::move(described);
    return same;
  }

  /// Null if it has no features on that side.
  [[nodiscard]] const Descriptions* descriptions(Side side) const {
    return descriptions_[side].get();
  }

  template <class Positions>
  [[nodiscard]] Ratings take(const Positions& positions, const Workers& workers = {}) const {
    bool ascending = std::size(positions) > 0;
    for (std::size_t at = 0; at < std::size(positions); ++at) {
      require(static_cast<std::size_t>(positions[at]) < size(),
              "an entry's position is out of range");
      ascending = ascending && (at == 0 || positions[at - 1] < positions[at]);
    }
    const Spill spilling = spill();
    Ratings part = *this;
    part.keep(positions, workers);
    if (!ascending) {  // An entry may then come twice.
      return remade(part.ids_, part.values_, part.columns_, nullptr, workers);
    }
    return part;
  }

  [[nodiscard]] Ratings with_columns(Columns columns) const {
    Ratings same = *this;
    same.columns_ = std::move(columns);
    same.check_columns();
    return same;
  }

  /// These entries and then `later`. A pair in both keeps the later value, by time if both have
  /// one.
  [[nodiscard]] Ratings followed_by(const Ratings& later, const Workers& workers = {},
                                    Dropped* dropped = nullptr) const {
    const Spill spilling = spill();
    PerSide<IdColumn> ids;
    for (const Side side : both_sides) {
      auto table = std::make_shared<IdTable>(*ids_[side].table);
      for (std::size_t index = 0; index < later.count(side); ++index) {
        table->insert(later.ids_[side].table->text(index));
      }
      ids[side] = {table,
                   joined<std::uint32_t>(ids_[side].indices, later.ids_[side].indices_in(*table))};
    }
    Columns columns = columns_;
    columns.insert(later.columns_.begin(), later.columns_.end());
    for (auto& [name, values] : columns) {
      values = joined<double>(column_or_usual(name), later.column_or_usual(name));
    }
    Ratings both = remade(ids, joined<double>(values_, later.values_), columns, dropped, workers);
    for (const Side side : both_sides) {
      if (later.descriptions_[side]) both.descriptions_[side] = later.descriptions_[side];
    }
    return both;
  }

  friend Ratings operator+(const Ratings& earlier, const Ratings& later) {
    return earlier.followed_by(later);
  }

 private:
  friend class Store;

  Ratings() = default;

  /// Other entries, with these features.
  [[nodiscard]] Ratings remade(const PerSide<IdColumn>& ids, const Numbers& values,
                               const Columns& columns, Dropped* dropped,
                               const Workers& workers) const {
    Ratings made(ids, values, columns, Duplicates::last, dropped, workers);
    made.descriptions_ = descriptions_;
    return made;
  }

  template <class T, class Values>
  static Array<T> joined(const Values& head, const Values& tail) {
    Array<T> both(head.size() + tail.size());
    for (std::size_t at = 0; at < head.size(); ++at) both[at] = head[at];
    for (std::size_t at = 0; at < tail.size(); ++at) both[head.size() + at] = tail[at];
    return both;
  }

  [[nodiscard]] Array<const double> column_or_usual(Column name) const {
    if (columns_.contains(name)) return columns_.at(name);
    return Array<double>(size(), usual_in(name));
  }

  void check_columns() const {
    for (const auto& [name, values] : columns_) {
      require(values.size() == size(), std::string(name == Column::time ? "times" : "weights") +
                                           " must have the same length as values");
    }
  }

  [[nodiscard]] std::size_t count_unknown(const Workers& workers) const {
    const double odd = workers.sum(size(), entry_grain, [&](std::size_t begin, std::size_t end) {
      return values_.visit([&](const auto& held) {
        return static_cast<double>(std::count_if(held.begin() + begin, held.begin() + end,
                                                 [](auto value) { return !std::isfinite(value); }));
      });
    });
    for (std::size_t at = 0; odd > 0 && at < size(); ++at) {
      if (std::isinf(values_[at])) {
        throw std::invalid_argument("values must be finite, but entry " + std::to_string(at) +
                                    " (" + describe(at) + ") is infinite");
      }
    }
    return static_cast<std::size_t>(odd);
  }

  /// Checks the weights. Marks the values of weight 0 as unknown, and counts them.
  std::size_t forget_weightless() {
    const std::span<const double> weights = column(Column::weight);
    Array<double> values;
    std::size_t count = 0;
    for (std::size_t at = 0; at < weights.size(); ++at) {
      if (std::isnan(values_[at]) || (weights[at] > 0 && std::isfinite(weights[at]))) continue;
      if (weights[at] != 0) {
        throw std::invalid_argument("weights must be finite and not negative, but entry " +
                                    std::to_string(at) + " (" + describe(at) + ") has " +
                                    to_text(weights[at]));
      }
      if (count++ == 0) values_ = values = converted<double>(values_, 1);
      values[at] = std::nan("");
    }
    return count;
  }

  template <class Place>
  Array<std::uint64_t> group_by_user(const Place& place, const Workers& workers) const {
    const std::uint32_t* users = ids_.users.indices.data();
    return sort_into_buckets(
        size(), count(Side::users), [users](std::size_t at) { return users[at]; }, place, workers);
  }

  [[nodiscard]] Pattern make_pattern(const Workers& workers) const {
    const Array<const std::uint32_t>& users = ids_.users.indices;
    // Most files have each user's entries together, and then their items are the pattern.
    if (std::ranges::is_sorted(users)) {
      Array<std::uint64_t> starts(count(Side::users) + 1, 0);
      const std::uint32_t* next = users.begin();
      for (std::uint32_t user = 0; user < count(Side::users); ++user) {
        next = std::find_if(next, users.end(), [user](std::uint32_t own) { return own != user; });
        starts[user + 1] = static_cast<std::uint64_t>(next - users.begin());
      }
      return {.starts = starts, .items = ids_.items.indices};
    }
    const Spill spilling = spill();
    Array<std::uint32_t> items(size());
    const Array<std::uint64_t> starts =
        group_by_user([to = items.data(), from = ids_.items.indices.data()](
                          std::size_t at, std::uint64_t position) { to[position] = from[at]; },
                      workers);
    return {.starts = starts, .items = items};
  }

  [[nodiscard]] bool has_repeats(const Workers& workers) const {
    const Pattern pattern = make_pattern(workers);
    const std::size_t users = count(Side::users);
    const std::size_t pieces = std::min<std::size_t>(64, size() / (4 * count(Side::items)) + 1);
    return workers.sum(users, users / pieces + 1, [&](std::size_t begin, std::size_t end) {
      std::vector<std::uint32_t> last_user(count(Side::items), unknown_id);
      for (auto user = static_cast<std::uint32_t>(begin); user < end; ++user) {
        for (const std::uint32_t item : pattern.of(user)) {
          if (std::exchange(last_user[item], user) == user) return 1.0;
        }
      }
      return 0.0;
    }) > 0;
  }

  /// Settles repeated pairs, and then drops every unknown entry.
  void clean(Duplicates duplicates, Dropped& dropped, const Workers& workers) {
    const bool stay_floats = values_.doubles().empty() && duplicates != Duplicates::mean &&
                             duplicates != Duplicates::sum;
    Array<double> values = converted<double>(values_, workers);
    values_ = values;
    Array<double> weights = Array<double>::copy_of(column(Column::weight));
    if (!weights.empty()) columns_[Column::weight] = weights;
    Array<std::uint64_t> order(size());
    const Array<std::uint64_t> starts = group_by_user(
        [&](std::size_t at, std::uint64_t position) { order[position] = at; }, workers);
    const RepeatMerger merger{duplicates, values, weights, column(Column::time)};
    std::vector<PairHolder> holders(count(Side::items));
    for (std::size_t user = 0; user < count(Side::users); workers.poll(), ++user) {
      for (std::size_t position = starts[user]; position < starts[user + 1]; ++position) {
        const std::size_t at = order[position];
        if (std::isnan(values[at])) continue;
        PairHolder& holder = holders[ids_.items.indices[at]];
        if (holder.user != user) {
          holder = merger.first_of(user, at);
        } else if (duplicates == Duplicates::error) {
          throw std::invalid_argument(
              "a pair is repeated (" + describe(at) +
              "); duplicates= can keep the 'last', 'first', 'mean' or 'sum'");
        } else {
          merger.merge(holder, at);
          ++dropped.repeats;
        }
      }
    }
    order = {};
    dropped.kept = positions_where(size(), [&](std::size_t at) { return !std::isnan(values[at]); });
    if (stay_floats) values_ = converted<float>(values, workers);
    values = {};
    keep(dropped.kept, workers);
  }

  template <class Positions>
  void keep(const Positions& positions, const Workers& workers) {
    pattern_ = {};
    workers.for_each(both_sides.size() + 1, [&](std::size_t task) {
      if (task < both_sides.size()) {
        IdColumn& ids = ids_[both_sides[task]];
        ids = ids.take(positions);
        return;
      }
      values_ = values_.visit([&](const auto& held) { return Numbers(picked(held, positions)); });
      for (auto& [name, values] : columns_) values = picked(values, positions);
    });
  }

  [[nodiscard]] std::string describe(std::size_t at) const {
    const auto text = [&](Side side) {
      return name_of(side) + " " + std::string(ids_[side].table->text(ids_[side].indices[at]));
    };
    return text(Side::users) + ", " + text(Side::items);
  }

  PerSide<IdColumn> ids_;
  Numbers values_;
  Columns columns_;
  Lazy<Pattern> pattern_;
  PerSide<std::shared_ptr<const Descriptions>> descriptions_;
};

}  // namespace swarmlf::detail
