#pragma once

#include <chrono>
#include <cstdint>

namespace spectrad {

using Clock = std::chrono::steady_clock;  // This is CLOCK_MONOTONIC on Linux.
using Deadline = Clock::time_point;
using Seconds = std::chrono::duration<double>;

inline constexpr Deadline kNever = Deadline::max();

inline Deadline after(Seconds delay, Deadline from = Clock::now()) {
  return from + std::chrono::duration_cast<Clock::duration>(delay);
}

template <class SomeClock>
std::uint64_t now_ns() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(SomeClock::now().time_since_epoch()).count());
}

inline std::uint64_t monotonic_ns() {
  return now_ns<Clock>();
}

inline std::uint64_t wall_ns() {
  return now_ns<std::chrono::system_clock>();
}

inline double to_seconds(std::uint64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

}  // namespace spectrad
