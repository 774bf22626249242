// A value that is made on first use, once, whichever threads ask for it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace swarmlf::detail {

/// Copies share the value, even one that is made later.
template <class T>
class Lazy {
 public:
  /// Other callers wait while one runs `make`. If it throws, the next caller tries again.
  template <class Make>
  const T& get(const Make& make) const {
    if (const T* made = peek()) return *made;
    const std::lock_guard lock(state_->making);
    if (!state_->value) state_->value = std::make_unique<const T>(make());
    state_->made.store(state_->value.get(), std::memory_order_release);
    return *state_->value;
  }

  /// Null until it has been made. It never waits.
  [[nodiscard]] const T* peek() const { return state_->made.load(std::memory_order_acquire); }

 private:
  struct State {
    std::mutex making;
    std::unique_ptr<const T> value;
    std::atomic<const T*> made = nullptr;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace swarmlf::detail
