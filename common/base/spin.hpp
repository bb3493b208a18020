#pragma once

#include <thread>

#include "common/base/clock.hpp"

namespace spectrad {

/// How a thread on a frame's path waits. Waking a sleeper takes tens of microseconds; spinning
/// takes a core.
enum class Waiting { sleep, spin };

/// Asks `ready` again and again, if `waiting` says to, but only for a moment: an idle daemon
/// sleeps.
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
