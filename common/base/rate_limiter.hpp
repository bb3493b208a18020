#pragma once

#include <atomic>

#include "common/base/clock.hpp"

namespace spectrad {

/// Keeps a complaint that a peer can cause at will to one in five seconds. Any thread may ask.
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
