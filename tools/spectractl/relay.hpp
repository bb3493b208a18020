#pragma once

#include <array>
#include <bitset>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>

namespace spectrad::ctl {

/// Hands a ring of slots from each stage to the next, and from the last back to the first. Each
/// stage has one thread, which takes the slots in order.
template <std::size_t kStages>
class Relay {
 public:
  explicit Relay(std::size_t slots) : slots_(slots) {}

  /// Waits for the stage's next slot, and returns its index. Returns nothing as soon as a later
  /// stage has left, or once the stage before has left and no slot remains.
  std::optional<std::size_t> take(std::size_t stage) {
    const std::size_t before = (stage + kStages - 1) % kStages;
    std::unique_lock lock(mutex_);
    while ((has_left_ >> stage).none()) {
      if (passed_[stage] < passed_[before] + (stage == 0 ? slots_ : 0)) {
        return passed_[stage] % slots_;
      }
      if (has_left_[before]) break;
      changed_[stage].wait(lock);
    }
    return std::nullopt;
  }

  /// Gives the slot that the stage has taken to the next.
  void pass(std::size_t stage) {
    const std::lock_guard lock(mutex_);
    ++passed_[stage];
    changed_[(stage + 1) % kStages].notify_one();
  }

  void leave(std::size_t stage) {
    const std::lock_guard lock(mutex_);
    has_left_.set(stage);
    for (std::condition_variable& changed : changed_) changed.notify_one();
  }

 private:
  const std::size_t slots_;
  std::mutex mutex_;
  std::array<std::condition_variable, kStages> changed_;
  std::array<std::uint64_t, kStages> passed_{};
  std::bitset<kStages> has_left_;
};

}  // namespace spectrad::ctl
