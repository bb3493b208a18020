#pragma once

#include <atomic>

#include "common/base/clock.hpp"

namespace spectrad {

/// Times work that should end soon, so that another thread can detect a hang.
class BusyTimer {
 public:
  void begin() { since_ns_ = monotonic_ns(); }
  void end() { since_ns_ = 0; }

  bool busy() const { return since_ns_ != 0; }

  Seconds busy_for() const {
    const std::uint64_t since = since_ns_;
    return Seconds(since == 0 ? 0 : to_seconds(monotonic_ns() - since));
  }

 private:
  std::atomic<std::uint64_t> since_ns_{0};
};

}  // namespace spectrad
