#pragma once

#include <atomic>

#include "common/base/clock.hpp"

namespace spectrad {

/// Allows one event in five seconds, so that a peer cannot flood the log. Any thread may use it.
class RateLimiter {
 public:
  bool allow() {
    if (Clock::now() < next_.load()) return false;
    next_ = after(Seconds(5));
    return true;
  }

 private:
  std::atomic<Deadline> next_{Deadline()};
};

}  // namespace spectrad
