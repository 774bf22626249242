// How often two items have the same user: G = Xᵀ diag(w) X, where X holds the events' weights.
// G has items² cells, so it is only ever applied, or read a row at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "swarmlf/data/pattern.hpp"
#include "swarmlf/linalg/dense.hpp"
#include "swarmlf/relevance/constants.hpp"

namespace swarmlf::detail {

class Cooccurrence {
 public:
  Cooccurrence(Pattern pattern, std::size_t items, const Workers& workers)
      : by_user_(std::move(pattern)), by_item_(by_user_.transposed(items, workers)) {
    if (has_long_rows()) by_user_ = by_item_.transposed(users(), workers);  // which sorts them
    weigh_users();
    diagonal_ = Array<float>(items);
    user_counts_ = Array<float>(items);
    for_rows({0, items}, workers, [&](std::size_t item) {
      double count = 0;
      double squares = 0;
      for (std::size_t at = by_item_.starts[item]; at < by_item_.starts[item + 1]; ++at) {
        const double weight = by_item_.weight(at);
        count += weight;
        squares += weights_[by_item_.items[at]] * weight * weight;
      }
      user_counts_[item] = static_cast<float>(count);
      diagonal_[item] = static_cast<float>(squares);
    });
  }

  [[nodiscard]] std::size_t users() const { return by_user_.starts.size() - 1; }
  [[nodiscard]] std::size_t items() const { return diagonal_.size(); }
  /// For each item, by the weights of its events.
  [[nodiscard]] const Array<float>& user_counts() const { return user_counts_; }
  [[nodiscard]] const Array<float>& diagonal() const { return diagonal_; }

  /// product = G · diag(scales) · rows. `user_sums` is scratch, with a row for each user.
  void multiply(const float* scales, const Matrix& rows, Matrix& user_sums, Matrix& product,
                const Workers& workers) const {
    sum_partners(by_user_, scales, rows, user_sums, workers);
    sum_partners(by_item_, weights_.data(), user_sums, product, workers);
  }

  /// Calls `add(other, weight)` for the terms of G's row for `item`, its diagonal included. Of a
  /// user with very many items it takes those nearest by index. All such users then count the same
  /// pairs, and their sums stay in the cache.
  template <class Add>
  void visit_row(std::size_t item, const Add& add) const {
    for (std::size_t event = by_item_.starts[item]; event < by_item_.starts[item + 1]; ++event) {
      const std::uint32_t user = by_item_.items[event];
      const auto others = by_user_.of(user);
      const float weight = weights_[user] * by_item_.weight(event);
      const std::size_t count = paired(user);
      std::size_t first = 0;
      if (count < others.size()) {
        const auto own =
            static_cast<std::size_t>(std::ranges::lower_bound(others, item) - others.begin());
        first = std::min(own - std::min(own, count / 2), others.size() - count);
      }
      const auto near = others.subspan(first, count);
      if (by_user_.weights.empty()) [[likely]] {
        for (const std::uint32_t other : near) add(other, weight);
        continue;
      }
      for (std::size_t at = 0; at < near.size(); ++at)
        add(near[at], weight * by_user_.weight(by_user_.starts[user] + first + at));
    }
  }

  /// As many as `visit_row` makes calls.
  [[nodiscard]] std::size_t terms_in_row(std::size_t item) const {
    std::size_t terms = 0;
    for (const std::uint32_t user : by_item_.of(item)) terms += paired(user);
    return terms;
  }

 private:
  /// With how many of a user's items each of them is paired.
  [[nodiscard]] std::size_t paired(std::size_t user) const {
    const std::size_t count = by_user_.of(user).size();
    return std::min(count,
                    std::clamp(constants::pairs_per_user / count, constants::least_paired_items,
                               constants::paired_items_per_user));
  }

  [[nodiscard]] bool has_long_rows() const {
    const auto is_long = [](std::uint64_t begin, std::uint64_t end) {
      return end - begin > constants::paired_items_per_user;
    };
    return std::adjacent_find(by_user_.starts.begin(), by_user_.starts.end(), is_long) !=
           by_user_.starts.end();
  }

  static void sum_partners(const Pattern& pattern, const float* weights, const Matrix& from,
                           Matrix& to, const Workers& workers) {
    constexpr std::size_t grain = 64;  // small, because a few rows hold most of the entries
    workers.for_ranges(to.rows(), grain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        kernels::active().sum_rows(pattern.weighted(row), weights, from.row(0), from.width,
                                   to.row(row));
      }
    });
  }

  /// w ∝ 1 / √n for a user with n items, who would otherwise count n² times. The average entry
  /// has the weight 1.
  void weigh_users() {
    const auto root = [&](std::size_t user) {
      return std::sqrt(static_cast<double>(by_user_.of(user).size()));
    };
    double roots = 0;
    for (std::size_t user = 0; user < users(); ++user) roots += root(user);
    const double level = static_cast<double>(by_user_.items.size()) / roots;
    weights_ = Array<float>(users());
    for (std::size_t user = 0; user < users(); ++user) {
      weights_[user] = static_cast<float>(level / std::max(root(user), 1.0));
    }
  }

  Pattern by_user_;
  Pattern by_item_;
  Array<float> weights_;
  Array<float> user_counts_;
  Array<float> diagonal_;
};

}  // namespace swarmlf::detail
