#pragma once

#include <chrono>
#include <string>

#include "common/base/clock.hpp"
#include "common/base/descriptor.hpp"
#include "common/wire/url.hpp"
#include "spectrad/error.hpp"

namespace spectrad {

/// The Error for a URL whose scheme a client cannot connect to.
Error not_connectable(const Url& url);

/// A non-blocking socket connected to `url`. If nothing listens there, it tries until the deadline.
Descriptor connect_to(const Url& url, Deadline deadline);

/// A caller's time-out as a deadline; milliseconds::max() would overflow the clock.
inline Deadline deadline_after(std::chrono::milliseconds timeout) {
  constexpr std::chrono::hours kPracticallyNever{24 * 365 * 100};
  return timeout >= kPracticallyNever ? kNever : Clock::now() + timeout;
}

}  // namespace spectrad
