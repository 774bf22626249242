// The posterior mean of a row that the sampler never saw, and its noise level. It is the sampler's
// own solve, in the coordinates ξ of row = centre + ξC, against the partners' mean rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "swarmlf/linalg/row_solve.hpp"
#include "swarmlf/model/model.hpp"

namespace swarmlf::detail {

class PosteriorRow {
 public:
  /// `values` are standardised.
  PosteriorRow(const Model& model, Side side, std::span<const std::uint32_t> partners,
               std::span<const float> values)
      : posterior_(*model.posterior),
        own_(posterior_.sides[side]),
        theirs_(posterior_.sides[other(side)]),
        partners_(partners),
        centre_(model.layout.width()),
        white_partners_(Matrix::unset(partners.size(), centre_.size())),
        targets_(partners.size()) {
    model.centre(side, partners, centre_.data());
    const std::size_t width = centre_.size();
    for (std::size_t at = 0; at < partners.size(); ++at) {
      const float* partner = model.sides[other(side)].row(partners[at]);
      targets_[at] = values[at] - dot(centre_.data(), partner, width);
      for (std::size_t lane = 0; lane < width; ++lane) {
        white_partners_.row(at)[lane] = dot(own_.colour.row(lane), partner, width);
      }
    }
  }

  /// Writes the row. It and its noise level depend on each other, so they take turns.
  RowSpread solve(float* row) const {
    constexpr int rounds = 3;
    const std::size_t width = centre_.size();
    std::vector<std::uint32_t> in_order(partners_.size());
    std::iota(in_order.begin(), in_order.end(), 0);
    std::vector<float> per_entry(partners_.size());  // weights, and then residuals
    const RowEntries entries{.rows = white_partners_.row(0),
                             .width = width,
                             .partners = in_order,
                             .values = targets_.data(),
                             .weights = per_entry.data()};
    RowSolver solver(std::vector<float>(width, 1));
    const Array<float> origin(width, 0.0F);
    Array<float> white(width);
    RowSpread spread{
        .variance = own_.variance_given(static_cast<double>(partners_.size()), posterior_.noise)};
    for (int round = 0; round < rounds; ++round) {
      weigh(spread.noise_ratio, per_entry);
      solver.solve(entries, {.centre = origin.data(), .mean = white.data()});
      residuals(entries, white.data(), per_entry.data());
      spread.noise_ratio = noise_ratio(per_entry, spread.variance);
    }
    std::ranges::copy(centre_, row);
    multiply_rows(white.data(), 1, own_.colour, row, Write::add);
    return spread;
  }

 private:
  /// A partner's own uncertainty acts as more noise.
  void weigh(double noise_ratio, std::span<float> weights) const {
    for (std::size_t at = 0; at < partners_.size(); ++at) {
      const RowSpread partner = theirs_.spread(partners_[at]);
      const double ratio = std::pow(noise_ratio * partner.noise_ratio, posterior_.weighting);
      weights[at] =
          static_cast<float>(1 / (ratio * (posterior_.weighted_noise + partner.variance)));
    }
  }

  /// The posterior mean of ρ. The fit uses up the share v / (σ² + v) of the entries.
  [[nodiscard]] double noise_ratio(std::span<const float> misses, double variance) const {
    double squares = 0;
    for (std::size_t at = 0; at < partners_.size(); ++at) {
      const double deviation = posterior_.deviation({}, theirs_.spread(partners_[at]));
      squares += std::pow(misses[at] / deviation, 2);
    }
    const double degrees =
        static_cast<double>(misses.size()) * posterior_.noise / (posterior_.noise + variance);
    return (own_.noise_shape + squares / 2) / (own_.noise_shape - 1 + degrees / 2);
  }

  const Posterior& posterior_;
  const PosteriorSide& own_;
  const PosteriorSide& theirs_;
  std::span<const std::uint32_t> partners_;
  Array<float> centre_;
  Matrix white_partners_;
  std::vector<float> targets_;
};

}  // namespace swarmlf::detail
