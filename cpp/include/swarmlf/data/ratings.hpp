// The known entries of a matrix, with ids turned into indices and no pair twice.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "swarmlf/base/array.hpp"
#include "swarmlf/base/buckets.hpp"
#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/workers.hpp"
#include "swarmlf/data/ids.hpp"
#include "swarmlf/data/sides.hpp"

namespace swarmlf::detail {

/// An id for each entry, as an index into a table.
struct IdColumn {
  std::shared_ptr<const IdTable> table;
  Array<std::uint32_t> indices;

  /// From any indexable range of integers or strings.
  template <class Ids>
  static IdColumn of(const Ids& ids, const Workers& workers = {}) {
    auto table = std::make_shared<IdTable>();
    Array<std::uint32_t> indices(std::size(ids));
    table->insert_all(ids, indices, workers);
    return {std::move(table), indices};
  }

  /// The chosen entries, with only the ids that they use.
  template <class Positions>
  [[nodiscard]] IdColumn take(const Positions& positions) const {
    auto used = std::make_shared<IdTable>();
    std::vector<std::uint32_t> renamed(table->size(), unknown_id);
    Array<std::uint32_t> taken(std::size(positions));
    for (std::size_t at = 0; at < taken.size(); ++at) {
      const auto position = static_cast<std::size_t>(positions[at]);
      require(position < indices.size(), "an entry's position is out of range");
      const std::uint32_t index = indices[position];
      if (renamed[index] == unknown_id) renamed[index] = used->insert(table->text(index));
      taken[at] = renamed[index];
    }
    return {std::move(used), taken};
  }

  /// Each entry's index in another table, or `unknown_id`.
  [[nodiscard]] Array<std::uint32_t> indices_in(const IdTable& target) const {
    if (&target == table.get()) return indices;
    const Array<std::uint32_t> renamed = translate(*table, target);
    Array<std::uint32_t> result(indices.size());
    for (std::size_t at = 0; at < result.size(); ++at) result[at] = renamed[indices[at]];
    return result;
  }
};

/// Who rated what: the items of user u are items[starts[u]] to items[starts[u + 1]].
struct Pattern {
  Array<std::uint64_t> starts;
  Array<std::uint32_t> items;

  [[nodiscard]] bool empty() const { return starts.empty(); }
  [[nodiscard]] std::span<const std::uint32_t> of(std::size_t user) const {
    return {items.data() + starts[user], items.data() + starts[user + 1]};
  }
};

enum class Duplicates : std::uint8_t { last, first, mean, error };

/// What was left out while making Ratings.
struct Dropped {
  std::size_t unknown = 0;        ///< entries whose value was NaN
  std::size_t repeats = 0;        ///< entries whose pair came again
  std::vector<std::size_t> kept;  ///< the positions of the rest; empty if nothing was left out
};

class Ratings {
 public:
  /// From three indexable ranges. Ids are integers or strings; NaN values are unknown, and a
  /// repeated pair keeps its last value.
  template <class Users, class Items, class Values>
  Ratings(const Users& users, const Items& items, const Values& values, const Workers& workers = {})
      : Ratings({IdColumn::of(users, workers), IdColumn::of(items, workers)},
                to_doubles(values, workers), Duplicates::last, nullptr, workers) {}

  Ratings(PerSide<IdColumn> ids, Array<double> values, Duplicates duplicates, Dropped* dropped,
          const Workers& workers)
      : ids_(std::move(ids)), values_(std::move(values)) {
    require(ids_.users.indices.size() == size() && ids_.items.indices.size() == size(),
            "users, items and values must have the same length, but have " +
                std::to_string(ids_.users.indices.size()) + ", " +
                std::to_string(ids_.items.indices.size()) + " and " + std::to_string(size()));
    require(size() > 0, "the data is empty: there are no entries");
    require(size() <= max_entries, "too many entries: the limit is 2^40");
    Dropped found;
    found.unknown = count_unknown(workers);
    require(found.unknown < size(), "the data is empty: every value is NaN");
    index_pattern(workers);
    if (found.unknown > 0 || has_repeats(workers)) {
      clean(duplicates, found, workers);
      index_pattern(workers);
    }
    if (dropped != nullptr) *dropped = std::move(found);
  }

  template <class Values>
  static Array<double> to_doubles(const Values& values, const Workers& workers) {
    Array<double> result(std::size(values));
    workers.for_ranges(result.size(), entry_grain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t at = begin; at < end; ++at) result[at] = static_cast<double>(values[at]);
    });
    return result;
  }

  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] const IdColumn& ids(Side side) const { return ids_[side]; }
  [[nodiscard]] std::size_t count(Side side) const { return ids_[side].table->size(); }
  [[nodiscard]] const Array<double>& values() const { return values_; }
  [[nodiscard]] const Pattern& pattern() const { return pattern_; }

  template <class Positions>
  [[nodiscard]] Ratings take(const Positions& positions, const Workers& workers = {}) const {
    Ratings part = *this;
    part.keep(positions);
    return {part.ids_, part.values_, Duplicates::last, nullptr, workers};
  }

  /// These entries and then `later`, whose values win where a pair is in both.
  [[nodiscard]] Ratings followed_by(const Ratings& later, const Workers& workers = {}) const {
    const auto joined = [](const auto& head, const auto& tail) {
      std::decay_t<decltype(head)> both(head.size() + tail.size());
      std::copy(tail.begin(), tail.end(), std::copy(head.begin(), head.end(), both.begin()));
      return both;
    };
    PerSide<IdColumn> ids;
    for (const Side side : both_sides) {
      auto table = std::make_shared<IdTable>(*ids_[side].table);
      for (std::size_t index = 0; index < later.count(side); ++index) {
        table->insert(later.ids_[side].table->text(index));
      }
      ids[side] = {table, joined(ids_[side].indices, later.ids_[side].indices_in(*table))};
    }
    return {ids, joined(values_, later.values_), Duplicates::last, nullptr, workers};
  }

 private:
  [[nodiscard]] std::size_t count_unknown(const Workers& workers) const {
    const double odd = workers.sum(size(), entry_grain, [&](std::size_t begin, std::size_t end) {
      return static_cast<double>(std::count_if(values_.begin() + begin, values_.begin() + end,
                                               [](double value) { return !std::isfinite(value); }));
    });
    for (std::size_t at = 0; odd > 0 && at < size(); ++at) {
      if (std::isinf(values_[at])) {
        throw std::invalid_argument("values must be finite, but entry " + std::to_string(at) +
                                    " (" + describe(at) + ") is infinite");
      }
    }
    return static_cast<std::size_t>(odd);
  }

  template <class Place>
  Array<std::uint64_t> group_by_user(const Place& place, const Workers& workers) const {
    const std::uint32_t* users = ids_.users.indices.data();
    return sort_into_buckets(
        size(), count(Side::users), [users](std::size_t at) { return users[at]; }, place, workers);
  }

  void index_pattern(const Workers& workers) {
    pattern_.items = Array<std::uint32_t>(size());
    pattern_.starts =
        group_by_user([to = pattern_.items.data(), from = ids_.items.indices.data()](
                          std::size_t at, std::uint64_t position) { to[position] = from[at]; },
                      workers);
  }

  [[nodiscard]] bool has_repeats(const Workers& workers) const {
    const std::size_t users = count(Side::users);
    const std::size_t pieces = std::min<std::size_t>(64, size() / (4 * count(Side::items)) + 1);
    return workers.sum(users, users / pieces + 1, [&](std::size_t begin, std::size_t end) {
      std::vector<std::uint32_t> last_user(count(Side::items), unknown_id);
      for (auto user = static_cast<std::uint32_t>(begin); user < end; ++user) {
        for (const std::uint32_t item : pattern_.of(user)) {
          if (std::exchange(last_user[item], user) == user) return 1.0;
        }
      }
      return 0.0;
    }) > 0;
  }

  /// Settles repeated pairs by marking the losers as unknown, and then drops every unknown entry.
  void clean(Duplicates duplicates, Dropped& dropped, const Workers& workers) {
    values_ = Array<double>::copy_of(values_);
    Array<std::uint64_t> order(size());
    const Array<std::uint64_t> starts = group_by_user(
        [&](std::size_t at, std::uint64_t position) { order[position] = at; }, workers);
    struct Holder {
      std::size_t user = unknown_id;
      std::size_t at = 0;
      double count = 0;
    };
    std::vector<Holder> holders(count(Side::items));
    for (std::size_t user = 0; user < count(Side::users); workers.poll(), ++user) {
      for (std::size_t position = starts[user]; position < starts[user + 1]; ++position) {
        const std::size_t at = order[position];
        if (std::isnan(values_[at])) continue;
        Holder& holder = holders[pattern_.items[position]];
        if (holder.user != user) {
          holder = {user, at, 1};
          continue;
        }
        if (duplicates == Duplicates::error) {
          throw std::invalid_argument("a pair is repeated (" + describe(at) +
                                      "); duplicates= can keep the 'last', 'first' or 'mean'");
        }
        ++dropped.repeats;
        if (duplicates == Duplicates::mean) {
          values_[at] = values_[holder.at] + (values_[at] - values_[holder.at]) / ++holder.count;
        }
        values_[duplicates == Duplicates::first ? at : std::exchange(holder.at, at)] = std::nan("");
      }
    }
    order = {};
    dropped.kept.reserve(size() - dropped.unknown - dropped.repeats);
    for (std::size_t at = 0; at < size(); ++at) {
      if (!std::isnan(values_[at])) dropped.kept.push_back(at);
    }
    keep(dropped.kept);
  }

  template <class Positions>
  void keep(const Positions& positions) {
    pattern_ = {};
    for (const Side side : both_sides) ids_[side] = ids_[side].take(positions);
    Array<double> values(std::size(positions));
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = values_[positions[at]];
    values_ = values;
  }

  [[nodiscard]] std::string describe(std::size_t at) const {
    const auto text = [&](Side side) {
      return name_of(side) + " " + std::string(ids_[side].table->text(ids_[side].indices[at]));
    };
    return text(Side::users) + ", " + text(Side::items);
  }

  PerSide<IdColumn> ids_;
  Array<double> values_;
  Pattern pattern_;
};

}  // namespace swarmlf::detail
