#pragma once

#include <thread>

#include "common/base/clock.hpp"

namespace spectrad {

/// How a thread that handles frames waits. Waking a sleeping thread takes tens of microseconds, and
/// spinning takes a core.
enum class Waiting { sleep, spin };

/// With Waiting::spin, polls `ready` for a moment, so that an idle daemon still gets to sleep.
/// Returns true if it became ready; otherwise the caller should block.
template <class Condition>
bool spin_until(Waiting waiting, Condition ready) {
  constexpr Seconds kMaxSpin{0.05};
  if (waiting == Waiting::sleep) return false;
  for (const Deadline end = after(kMaxSpin); Clock::now() < end; std::this_thread::yield()) {
    if (ready()) return true;
  }
  return false;
}

}  // namespace spectrad
