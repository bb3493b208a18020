#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include "common/io/frame_feed.hpp"
#include "config/settings.hpp"
#include "daemon/core/gate.hpp"
#include "daemon/ingest/intake.hpp"

namespace spectrad {

/// Feeds an Intake from a thread of its own. Destroying it stops that thread.
class Source {
 public:
  /// Called on that thread as it ends: with what broke, or with null.
  using Ended = std::function<void(std::exception_ptr)>;

  virtual ~Source() = default;

  virtual void start() = 0;

  /// Asks the thread for a sign of life, and says how long the oldest such request has waited.
  virtual Seconds unanswered_for() { return Seconds(0); }
};

/// TCP, Unix sockets and shm. It listens from now on.
std::unique_ptr<Source> make_connected_source(const Settings& settings, Gate& gate, Intake& intake,
                                              Source::Ended ended);

std::unique_ptr<Source> make_udp_source(const Settings& settings, Gate& gate, Intake& intake,
                                        Source::Ended ended);

/// Only in a build with ZeroMQ.
std::unique_ptr<Source> make_zmq_source(const Settings& settings, Gate& gate, Intake& intake,
                                        Source::Ended ended);

/// A file or the simulator, at so many frames a second.
std::unique_ptr<Source> make_paced_source(std::unique_ptr<FrameFeed> feed, double rate,
                                          Intake& intake, Source::Ended ended);

}  // namespace spectrad
