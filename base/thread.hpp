#pragma once

#include <system_error>
#include <thread>

#include "base/errors.hpp"

namespace spectrad {

/// Like std::thread's constructor, but a refusal is an Error that says what was refused.
template <class... Work>
std::thread start_thread(const char* purpose, Work&&... work) try {
  return std::thread(std::forward<Work>(work)...);
} catch (const std::system_error& error) {
  throw unavailable("cannot start a thread for {}: {}", purpose, error.what());
}

}  // namespace spectrad
