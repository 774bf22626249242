// Training overrates a row's departure from its centre, because that part was fitted to the same
// entries. The blend rescales centres and departures by six numbers fitted to validation entries,
// and the result is still two factor matrices.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

#include "swarmlf/base/dense.hpp"
#include "swarmlf/model/layout.hpp"

namespace swarmlf {

struct Blend {
  PerSide<double> bias{1, 1};     ///< on the departures of biases
  PerSide<double> factors{1, 1};  ///< on the departures of factors
  double product = 1;             ///< on p·q as a whole
  double shift = 0;

  /// Rewrites a row, or the centre itself, in place.
  void apply(const Layout& layout, Side side, const float* centre, float* row, bool shifted = true) const {
    const auto mixed = [&](std::size_t lane, double departure) {
      return centre[lane] + departure * (row[lane] - centre[lane]);
    };
    const double size = side == Side::users ? product : 1;
    for (std::size_t lane = layout.first_factor(); lane < layout.used_lanes(); ++lane) {
      row[lane] = static_cast<float>(size * mixed(lane, factors[side]));
    }
    if (layout.biases) {
      const std::size_t lane = Layout::bias_lane(side);
      row[lane] = static_cast<float>(mixed(lane, bias[side]) + (shifted && side == Side::users ? shift : 0));
    }
  }
};

class BlendFit {
 public:
  BlendFit(std::span<const Entry> entries, const Matrix& factors, const Matrix& centres, const Workers& workers)
      : count_(static_cast<double>(entries.size())) {
    for (const Products& part : workers.map_ranges(entries.size(), 4 * batch, [&](std::size_t begin, std::size_t end) {
           Products sums{};
           for (; begin < end; begin += batch) {
             add_batch(entries.subspan(begin, std::min(batch, end - begin)), factors, centres, sums);
           }
           return sums;
         })) {
      for (std::size_t row = 0; row < terms; ++row) {
        for (std::size_t column = 0; column < terms; ++column) products_[row][column] += part[row][column];
      }
    }
    // The error is linear in each number alone, so they are solved in turn.
    const double doubt = mean_square() * count_;
    for (int round = 0; round < 30; ++round) {
      for (double* number : {&blend_.product, &blend_.factors.users, &blend_.factors.items, &blend_.bias.users, &blend_.bias.items}) {
        solve(*number, 1, knob("BLENDK", 4) * doubt / count_);
      }
      solve(blend_.shift, 0, knob("BLENDS", 1) * doubt / count_ * 1e4);
    }
  }

  [[nodiscard]] const Blend& blend() const { return blend_; }
  [[nodiscard]] double error() const { return std::sqrt(mean_square()); }

 private:
  static constexpr std::size_t batch = 512;
  // What is left to explain, 1, two departures of biases, and the four products of centres and
  // departures of factors.
  static constexpr std::size_t terms = 8;
  using Terms = std::array<double, terms>;
  using Products = std::array<Terms, terms>;

  static void add_batch(std::span<const Entry> entries, const Matrix& factors, const Matrix& centres, Products& sums) {
    std::array<std::array<float, batch>, 4> scores;  // NOLINT(*-member-init)
    const std::array<const Matrix*, 2> sources{&centres, &factors};
    for (std::size_t pair = 0; pair < 4; ++pair) {
      kernels::active().score(entries, sources[pair / 2]->row(0), sources[pair % 2]->row(0), factors.width, scores[pair].data());
    }
    std::array<std::array<float, batch>, terms> columns{};
    for (std::size_t at = 0; at < entries.size(); ++at) {
      const Entry& entry = entries[at];
      std::array<float, 4> product{};
      for (std::size_t pair = 0; pair < 4; ++pair) {
        const float* user = sources[pair / 2]->row(entry.user);
        product[pair] = scores[pair][at] - user[0] - user[1] * sources[pair % 2]->row(entry.item)[1];
      }
      const float* user = factors.row(entry.user);
      const float user_centre = centres.row(entry.user)[0];
      const float item_centre = centres.row(entry.item)[1];
      const std::array<float, terms> values{entry.value - user_centre - user[1] * item_centre,
                                            1,
                                            user[0] - user_centre,
                                            user[1] * (factors.row(entry.item)[1] - item_centre),
                                            product[0],
                                            product[1] - product[0],
                                            product[2] - product[0],
                                            product[3] - product[2] - product[1] + product[0]};
      for (std::size_t term = 0; term < terms; ++term) columns[term][at] = values[term];
    }
    for (std::size_t row = 0; row < terms; ++row) {
      for (std::size_t column = 0; column < terms; ++column) {
        sums[row][column] += dot(columns[row].data(), columns[column].data(), batch);
      }
    }
  }

  [[nodiscard]] double mean_square() const {
    const auto& [bias, factors, product, shift] = blend_;
    const Terms weights{-1, shift, bias.users, bias.items, product, product * factors.items,
                        product * factors.users, product * factors.users * factors.items};
    double sum = 0;
    for (std::size_t row = 0; row < terms; ++row) {
      for (std::size_t column = 0; column < terms; ++column) sum += weights[row] * products_[row][column] * weights[column];
    }
    return std::abs(sum) / count_;
  }

  /// Minimises the squared error plus stiffness · (number − neutral)², from three points of the parabola.
  void solve(double& number, double neutral, double stiffness) {
    std::array<double, 3> heights{};
    for (std::size_t point = 0; point < 3; ++point) {
      number = neutral + static_cast<double>(point) - 1;
      heights[point] = mean_square() * count_;
    }
    const double bend = heights[0] - 2 * heights[1] + heights[2] + 2 * stiffness;
    number = neutral + (bend > 0 ? std::clamp((heights[0] - heights[2]) / (2 * bend), -1.0, 2.0) : 0);
  }

  double count_;
  Products products_{};
  Blend blend_;
};

}  // namespace swarmlf
