// The best state so far, with what was chosen on the way to it.
#pragma once

#include <utility>

#include "swarmlf/objective/blend.hpp"
#include "swarmlf/training/state.hpp"

namespace swarmlf::detail {

struct Outcome {
  Snapshot snapshot;
  Blend blend;
  Settings tuned;              ///< always holds `reg`
  double error = worst_error;  ///< on the validation entries, in the units of the tiles
};

template <class Archive>
void transfer(const Fields<Archive>& field, Outcome& outcome) {
  auto& [snapshot, blend, tuned, error] = outcome;
  field("snapshot", snapshot);
  field("blend", blend);
  field("tuned", tuned);
  field("error", error);
}

class Keeper {
 public:
  explicit Keeper(const State& first) { keep(first, {}, {}, worst_error); }

  [[nodiscard]] const Outcome& best() const { return best_; }
  [[nodiscard]] bool would_keep(double error) const {
    return provisional_ || !(error > best_.error);
  }

  void keep(const State& state, const Blend& blend, Settings tuned, double error) {
    state.save(best_.snapshot);
    best_.blend = blend;
    best_.tuned = std::move(tuned);
    best_.tuned.try_emplace("reg", state.objective().reg());
    best_.error = error;
    provisional_ = false;
  }

  /// The next state replaces the best, whatever its error.
  void make_provisional() { provisional_ = true; }

  void release_factors() { best_.snapshot.factors = {}; }

 private:
  Outcome best_;
  bool provisional_ = false;
};

}  // namespace swarmlf::detail
