#pragma once

#include <chrono>
#include <string>

#include "common/base/clock.hpp"
#include "common/base/descriptor.hpp"
#include "common/wire/url.hpp"
#include "spectrad/error.hpp"

namespace spectrad {

/// Returns the Error for a URL whose scheme a client cannot connect to.
Error not_connectable(const Url& url);

/// Returns a non-blocking socket connected to `url`. If nothing listens there, it retries until the
/// deadline.
Descriptor connect_to(const Url& url, Deadline deadline);

/// Turns a caller's timeout into a deadline, without letting milliseconds::max() overflow the
/// clock.
inline Deadline deadline_after(std::chrono::milliseconds timeout) {
  constexpr std::chrono::hours kPracticallyNever{24 * 365 * 100};
  return timeout >= kPracticallyNever ? kNever : Clock::now() + timeout;
}

}  // namespace spectrad
