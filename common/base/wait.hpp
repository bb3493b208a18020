#pragma once

#include <poll.h>

#include "common/base/clock.hpp"
#include "common/base/descriptor.hpp"

namespace spectrad {

/// A flag that any thread may raise. It is an eventfd, so poll() can wait for it beside a socket.
class Wakeup {
 public:
  Wakeup();

  void raise() const noexcept;
  void clear() const noexcept;
  int fd() const { return fd_.get(); }

 private:
  Descriptor fd_;
};

struct WaitResult {
  int events;  ///< What poll() reported for the descriptor.
  bool raised;

  bool timed_out() const { return events == 0 && !raised; }
};

/// Sleeps until `fd` has one of `events`, `wakeup` is raised or the deadline passes. A negative
/// `fd` and a null `wakeup` are ignored.
WaitResult wait_for(int fd, short events, const Wakeup* wakeup, Deadline deadline = kNever);

/// Returns false if `stop` was raised before the deadline.
inline bool sleep_until(Deadline deadline, const Wakeup& stop) {
  return !wait_for(-1, 0, &stop, deadline).raised;
}

}  // namespace spectrad
