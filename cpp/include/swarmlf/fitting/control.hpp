// How a fit runs, as opposed to what it fits.
#pragma once

#include <functional>

#include "swarmlf/data/ratings.hpp"
#include "swarmlf/swarm/master.hpp"
#include "swarmlf/training/progress.hpp"

namespace swarmlf::detail {

struct Control {
  int threads = 0;                      ///< 0 is every core allowed
  const Ratings* validation = nullptr;  ///< in place of a random hold-out
  bool train_on_validation = false;     ///< at the end, as on a random hold-out
  Callback on_progress = {};
  std::function<bool()> cancelled = {};  ///< asked often, from the calling thread
  /// Calls `run` on a search's master, with a runner that may send the trials elsewhere.
  std::function<void(Master&)> conduct = [](Master& master) { master.run(); };
};

}  // namespace swarmlf::detail
