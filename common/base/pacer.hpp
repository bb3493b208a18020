#pragma once

#include <cstdint>

#include "common/base/clock.hpp"

namespace spectrad {

/// Paces frames on a fixed schedule, so that small delays do not add up to a lower rate.
class Pacer {
 public:
  /// A rate of 0 makes everything due at once.
  explicit Pacer(double per_second) : period_(per_second > 0 ? 1 / per_second : 0) {}

  /// Returns when the next frame is due. After a long delay the schedule restarts, rather than
  /// catching up in a burst.
  Deadline next(Deadline now = Clock::now()) {
    constexpr Seconds kMaxLag{0.1};
    const Deadline due = after(period_ * static_cast<double>(count_), start_);
    if (count_ > 0 && now - due <= kMaxLag) {
      ++count_;
      return due;
    }
    start_ = now;
    count_ = 1;
    return now;
  }

 private:
  Seconds period_;
  Deadline start_;
  std::uint64_t count_ = 0;
};

}  // namespace spectrad
