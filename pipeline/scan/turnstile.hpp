#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace spectrad {

/// Lets threads through one at a time, in the order of their numbers, from 0.
class Turnstile {
 private:
  friend class Turn;

  std::mutex mutex_;
  std::condition_variable passed_;
  std::uint64_t current_ = 0;  // Guarded by mutex_.
};

/// One thread's place in that order. It is passed on at the latest when this is destroyed, so a
/// thread that fails holds nobody up.
class Turn {
 public:
  Turn(Turnstile& turnstile, std::uint64_t number) : turnstile_(turnstile), number_(number) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { pass(); }

  /// Returns once every earlier turn has been passed on.
  void wait() {
    std::unique_lock lock(turnstile_.mutex_);
    turnstile_.passed_.wait(lock, [&] { return turnstile_.current_ >= number_; });
  }

  void pass() {
    wait();
    const std::lock_guard lock(turnstile_.mutex_);
    if (turnstile_.current_ != number_) return;
    ++turnstile_.current_;
    turnstile_.passed_.notify_all();
  }

 private:
  Turnstile& turnstile_;
  const std::uint64_t number_;
};

}  // namespace spectrad
