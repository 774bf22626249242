// Tunes an open rank within one fit. Rows widen while every factor is real. On large data they
// start narrow, and also widen unless the factors show an end. Where they do, the surplus is
// dropped: λ then has no noise to keep out of it, and can fall to what suits the real factors.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "swarmlf/training/factor_spectrum.hpp"
#include "swarmlf/training/training.hpp"

namespace swarmlf::detail {

class RankPath {
 public:
  enum class Move : std::uint8_t { none, widened, narrowed };

  explicit RankPath(Training& training)
      : training_(training),
        state_(training.state()),
        open_(has_open_width(state_.matrix(), training.options()) && training.validating()) {}

  /// Takes the error after a round of training.
  Move advance(double error) {
    if (!open_) return Move::none;
    // While the error falls fast, λ lags behind it, and hides the weaker factors.
    const bool is_calm = ++rounds_ >= 2 && error > constants::large_gain * previous_error_;
    previous_error_ = error;
    const bool large = is_large(state_.matrix().tiles.entries.size());
    if (!is_calm && !large) return Move::none;
    const FactorSpectrum spectrum(state_, training_.workers());
    const std::span<const double> variances = spectrum.variances();
    const double noise = noise_variance(std::max(error, constants::least_rank_noise));
    Layout layout = state_.layout();
    const std::size_t real = before_last_gap(variances, constants::real_factor * noise);
    const std::size_t count =
        real > 0 ? real : before_last_gap(variances, constants::young_factor * noise);
    const bool ends = count > 0 && !predicts_beyond(count, spectrum);
    const bool is_crowded = variances.back() > constants::crowding_factor * noise;
    // On less data, weak factors pass for surplus until they have begun to grow, and under little
    // noise for far longer. Each look also costs as much as a sweep.
    open_ = large || is_crowded || (ends && error > constants::low_noise);
    const bool is_sure = large || (open_ && variances[count] > constants::young_factor * noise);
    if (ends && is_calm && is_sure && real > 0) {
      layout.rank -= variances.size() - count;
      training_.reshape(
          layout, {spectrum.map_to(layout, Side::users), spectrum.map_to(layout, Side::items)});
      open_ = false;
      return Move::narrowed;
    }
    const bool is_narrow = layout.width() < natural_width(state_.matrix());
    if (layout.width() >= widest || !(is_crowded || (is_narrow && !ends))) return Move::none;
    layout.rank += layout.width();
    training_.reshape(layout, {});
    rounds_ = 0;
    return Move::widened;
  }

 private:
  static constexpr std::size_t widest = 256;

  /// What pure noise adds along its first direction: σ² (√users + √items)² / entries.
  [[nodiscard]] double noise_variance(double error) const {
    const PerSide<RowRange>& rows = state_.matrix().rows;
    const double reach = std::sqrt(rows.users.size()) + std::sqrt(rows.items.size());
    return std::pow(error * reach, 2) / state_.entry_count();
  }

  /// How many factors come before it, or 0 if none follows a variance of at least `least`.
  static std::size_t before_last_gap(std::span<const double> variances, double least) {
    for (std::size_t count = variances.size(); count-- > 1;) {
      const double last = variances[count - 1];
      if (last > least && last > constants::spectral_gap * variances[count]) return count;
    }
    return 0;
  }

  /// On real data a gap can open for a while, before weaker factors have grown. However small those
  /// still are, they already agree with the held-out residuals, as noise does not.
  [[nodiscard]] bool predicts_beyond(std::size_t count, const FactorSpectrum& spectrum) const {
    const Layout& layout = state_.layout();
    const Matrix& factors = state_.factors();
    Matrix turned = Matrix::unset(factors.rows(), factors.width);
    for (const Side side : both_sides) {
      multiply(factors, spectrum.map_to(layout, side), turned, state_.matrix().rows[side],
               training_.workers());
    }
    const std::size_t first = layout.first_factor() + count;
    std::vector<double> sums(layout.used_lanes());
    std::vector<double> squares(sums.size());
    for (const Entry& entry : state_.matrix().tiles.of(Part::validation)) {
      const float* user = turned.row(entry.user);
      const float* item = turned.row(entry.item);
      const double residual = entry.value - std::inner_product(user, user + first, item, 0.0F);
      for (std::size_t lane = first; lane < sums.size(); ++lane) {
        const double agreement = residual * user[lane] * item[lane];
        sums[lane] += agreement;
        squares[lane] += agreement * agreement;
      }
    }
    for (std::size_t lane = first; lane < sums.size(); ++lane) {
      if (sums[lane] > constants::real_factor_errors * std::sqrt(squares[lane])) return true;
    }
    return false;
  }

  Training& training_;
  State& state_;
  bool open_;
  int rounds_ = 0;  ///< at this width
  double previous_error_ = 0;
};

}  // namespace swarmlf::detail
