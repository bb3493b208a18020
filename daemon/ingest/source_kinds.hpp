// The sources that make_source() chooses from.
#pragma once

#include "daemon/ingest/session.hpp"
#include "daemon/ingest/source.hpp"

namespace spectrad {

/// Serves one connected sender at a time, each through a session from `make_session`.
std::unique_ptr<Source> make_connected_source(const Settings& settings, SessionMaker make_session,
                                              ListenPolicy& policy, Intake& intake,
                                              Source::Ended ended);

std::unique_ptr<Source> make_udp_source(const Settings& settings, ListenPolicy& policy,
                                        Intake& intake, Source::Ended ended);

/// Exists only in a build with ZeroMQ.
std::unique_ptr<Source> make_zmq_source(const Settings& settings, ListenPolicy& policy,
                                        Intake& intake, Source::Ended ended);

/// Reads a file or the simulator at `rate` frames a second, or flat out if that is 0.
std::unique_ptr<Source> make_paced_source(std::unique_ptr<FrameFeed> feed, double rate,
                                          Intake& intake, Source::Ended ended);

}  // namespace spectrad
