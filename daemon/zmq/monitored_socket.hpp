#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "common/base/wait.hpp"
#include "daemon/core/listener.hpp"
#include "daemon/zmq/library.hpp"

namespace spectrad::zmq {

/// A ZeroMQ socket at a setting's address. A thread of its own holds peers to `allow`, through ZAP,
/// and counts them.
class MonitoredSocket {
 public:
  struct Options {
    std::string key;  ///< "source" or "publish[0]"
    Url url;
    bool connect;
    int type;
    int queue;  ///< Messages, for each peer. ZeroMQ's own 1000 would be gigabytes.
    Counter* peers = nullptr;
  };

  MonitoredSocket(ListenPolicy& policy, Options options);
  ~MonitoredSocket();

  const Socket& socket() const { return socket_; }

  /// What Linux still holds for all peers.
  std::uint64_t undelivered_bytes() const;

  /// Differs for each connection.
  static std::string_view connection_of(const Part& part);

 private:
  void bind_or_connect();
  void watch_connections();
  void answer_zap_request(const std::vector<Part>& request);
  void handle_event(const std::vector<Part>& event);

  ListenPolicy& policy_;
  const Options options_;
  asio::io_context unused_io_;
  std::optional<Listener> listener_;
  Context context_ = make_context();
  Socket socket_;
  // Only the port's thread touches these.
  Socket zap_requests_{context_, ZMQ_REP};
  Socket events_{context_, ZMQ_PAIR};
  std::uint64_t connections_ = 0;
  std::size_t handshakes_ = 0;  // of the open connections
  RateLimiter log_limiter_;

  mutable std::mutex mutex_;
  std::set<int> descriptors_;  // of the open connections, which ZeroMQ owns

  Wakeup stop_;
  std::thread thread_;
};

}  // namespace spectrad::zmq
