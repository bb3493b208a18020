#pragma once

#include <sched.h>

#include <system_error>
#include <thread>

#include "common/base/errors.hpp"

namespace spectrad {

/// Starts a thread. If the system refuses, the Error says what the thread was for.
template <class... Work>
std::thread start_thread(const char* purpose, Work&&... work) try {
  return std::thread(std::forward<Work>(work)...);
} catch (const std::system_error& error) {
  throw unavailable("cannot start a thread for {}: {}", purpose, error.what());
}

/// The number of cores in this thread's affinity mask.
inline int available_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace spectrad
