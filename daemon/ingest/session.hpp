#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/io/endpoint.hpp"
#include "daemon/ingest/intake.hpp"

namespace spectrad {

/// One sender's turn at a connected source. All of it runs on the acquisition thread, and its
/// handlers share in it until they are done.
class Session {
 public:
  /// How a turn ended: what to log after the sender's name, and what was lost.
  struct Outcome {
    std::string description;
    std::optional<Drop> loss;
  };
  using Done = std::function<void(const Outcome&)>;

  virtual ~Session() = default;

  /// Called at the start, and whenever a slot that was wanted comes free.
  virtual void resume() = 0;

  /// For how long the sender has been silent in the middle of a frame.
  virtual Seconds stalled_for() const { return Seconds(0); }

  /// Ends a turn that has stalled. Done follows, from a handler.
  virtual void abort() {}
};

using SessionMaker = std::shared_ptr<Session> (*)(Socket, Framing, const Extents&, Intake&,
                                                  Session::Done);

/// Reads frames from the socket straight into slots.
std::shared_ptr<Session> make_socket_session(Socket socket, Framing framing, const Extents& extents,
                                             Intake& intake, Session::Done done);

/// Lends the slots to the sender, which fills them itself. It has no use for the framing.
std::shared_ptr<Session> make_shm_session(Socket socket, Framing framing, const Extents& extents,
                                          Intake& intake, Session::Done done);

}  // namespace spectrad
