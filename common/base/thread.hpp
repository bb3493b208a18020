#pragma once

#include <sched.h>

#include <system_error>
#include <thread>

#include "common/base/errors.hpp"

namespace spectrad {

/// Like std::thread's constructor, but a refusal is an Error that says what was refused.
template <class... Work>
std::thread start_thread(const char* purpose, Work&&... work) try {
  return std::thread(std::forward<Work>(work)...);
} catch (const std::system_error& error) {
  throw unavailable("cannot start a thread for {}: {}", purpose, error.what());
}

/// That this thread may run on.
inline int available_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace spectrad
