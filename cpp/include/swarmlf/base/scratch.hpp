// Loops whose tasks need buffers that are too large to make for each of them.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "swarmlf/base/workers.hpp"

namespace swarmlf::detail {

/// Calls `task(scratch, index)` for each index below `count`. Each thread has its own scratch from
/// `make()`, and a task must leave nothing in it that changes the next one's result.
template <class Make, class Task>
void for_each_with_scratch(std::size_t count, const Workers& workers, const Make& make,
                           const Task& task) {
  std::atomic<std::size_t> next = 0;
  using Scratch = decltype(make());
  workers.drain(count, [&, scratch = std::shared_ptr<Scratch>()]() mutable {
    const std::size_t index = next.fetch_add(1, std::memory_order_relaxed);
    if (index >= count) return false;
    if (!scratch) scratch = std::make_shared<Scratch>(make());
    task(*scratch, index);
    return true;
  });
}

}  // namespace swarmlf::detail
