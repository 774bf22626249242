// The position-transitional particle swarm, P²SO (PLFA eq. 6 and 10). At ρ = 0 it is plain PSO.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "swarmlf/base/errors.hpp"
#include "swarmlf/base/random.hpp"

namespace swarmlf::detail {

using Position = std::vector<double>;

struct SwarmOptions {
  Position low;
  Position high;
  Position max_speed;
  std::size_t particles = 10;
  /// Above 0 the swarm keeps moving: its resting point is best / (1 − ρ), not the best position.
  double rho = 0;
  double c1 = 2;
  double c2 = 2;
  double inertia = std::numeric_limits<double>::quiet_NaN();  ///< NaN draws it from U(0, 1)
  std::vector<Position> starts = {};  ///< for the first particles; the others start at random
  std::uint64_t seed = 0;
};

class Swarm {
 public:
  explicit Swarm(SwarmOptions options)
      : options_(std::move(options)), random_(options_.seed, Stream::swarm) {
    const std::size_t dimensions = options_.low.size();
    require(dimensions > 0 && options_.high.size() == dimensions &&
                options_.max_speed.size() == dimensions,
            "a swarm needs a low, a high and a max_speed for each dimension");
    require(options_.particles > 0 && options_.particles <= 1000000 &&
                options_.starts.size() <= options_.particles,
            "a swarm needs 1 to 1,000,000 particles, and no more starts than particles");
    require(
        std::isfinite(options_.rho + options_.c1 + options_.c2) && !std::isinf(options_.inertia),
        "rho, c1, c2 and inertia must be finite");
    positions_.assign(options_.particles, Position(dimensions));
    velocities_ = positions_;
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
      require(options_.low[axis] <= options_.high[axis] &&
                  std::isfinite(options_.high[axis] - options_.low[axis]) &&
                  options_.max_speed[axis] >= 0,
              "a swarm's bounds must be finite with low <= high, and its max_speed not negative");
      for (Position& position : positions_)
        position[axis] = random_.uniform(options_.low[axis], options_.high[axis]);
    }
    for (std::size_t particle = 0; particle < options_.starts.size(); ++particle) {
      require(options_.starts[particle].size() == dimensions,
              "a start has the wrong number of dimensions");
      for (std::size_t axis = 0; axis < dimensions; ++axis) {
        positions_[particle][axis] = bounded(options_.starts[particle][axis], axis);
      }
    }
    own_best_ = positions_;
    own_fitness_.assign(options_.particles, std::numeric_limits<double>::infinity());
  }

  /// The positions to try, one for each particle.
  [[nodiscard]] const std::vector<Position>& ask() const { return positions_; }

  /// Takes each position's fitness, where lower is better and NaN is worst, and moves the swarm.
  void tell(std::span<const double> fitness) {
    require(fitness.size() == positions_.size(), "tell needs one fitness for each particle");
    for (std::size_t particle = 0; particle < fitness.size(); ++particle) {
      if (!(fitness[particle] < own_fitness_[particle])) continue;
      own_fitness_[particle] = fitness[particle];
      own_best_[particle] = positions_[particle];
      if (fitness[particle] < own_fitness_[leader_]) leader_ = particle;
    }
    for (std::size_t particle = 0; particle < fitness.size(); ++particle) move(particle);
  }

  [[nodiscard]] const Position& best_position() const { return own_best_[leader_]; }
  [[nodiscard]] double best_fitness() const { return own_fitness_[leader_]; }
  [[nodiscard]] const std::vector<Position>& velocities() const { return velocities_; }

  /// With its options, all that a swarm needs to go on in another process.
  using Saved = std::tuple<std::vector<Position>, std::vector<Position>, std::vector<Position>,
                           std::vector<double>, std::size_t, std::uint64_t>;

  [[nodiscard]] Saved state() const {
    return {positions_,   velocities_, own_best_,
            own_fitness_, leader_,     std::bit_cast<std::uint64_t>(random_)};
  }

  void set_state(const Saved& saved) {
    const auto& [positions, velocities, own_best, own_fitness, leader, random] = saved;
    const auto fits = [&](const std::vector<Position>& rows) {
      const auto same_size = [](const Position& a, const Position& b) {
        return a.size() == b.size();
      };
      return std::equal(rows.begin(), rows.end(), positions_.begin(), positions_.end(), same_size);
    };
    require(fits(positions) && fits(velocities) && fits(own_best) &&
                own_fitness.size() == positions.size() && leader < positions.size(),
            "the state is of another swarm");
    positions_ = positions;
    velocities_ = velocities;
    own_best_ = own_best;
    own_fitness_ = own_fitness;
    leader_ = leader;
    random_ = std::bit_cast<Random>(random);
  }

 private:
  [[nodiscard]] double bounded(double value, std::size_t axis) const {
    return std::clamp(value, options_.low[axis], options_.high[axis]);
  }

  void move(std::size_t particle) {
    for (std::size_t axis = 0; axis < options_.low.size(); ++axis) {
      const double inertia = std::isnan(options_.inertia) ? random_.uniform() : options_.inertia;
      const double own_pull = options_.c1 * random_.uniform();
      const double social_pull = options_.c2 * random_.uniform();
      double& position = positions_[particle][axis];
      double& velocity = velocities_[particle][axis];
      velocity = inertia * velocity + own_pull * (own_best_[particle][axis] - position) +
                 social_pull * (best_position()[axis] - position) +
                 options_.rho * (own_pull + social_pull) * (position - velocity);
      velocity = std::clamp(velocity, -options_.max_speed[axis], options_.max_speed[axis]);
      position = bounded(position + velocity, axis);
    }
  }

  SwarmOptions options_;
  Random random_;
  std::vector<Position> positions_;
  std::vector<Position> velocities_;
  std::vector<Position> own_best_;
  std::vector<double> own_fitness_;
  std::size_t leader_ = 0;
};

}  // namespace swarmlf::detail
