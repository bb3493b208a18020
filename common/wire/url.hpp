#pragma once

#include <cstdint>
#include <string>

#include "common/base/names.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

enum class Scheme { tcp, udp, unix_socket, shm, file, simulator, zmq_tcp, zmq_ipc };

inline constexpr Names<Framing, 3> kFramings{
    {{"raw", Framing::raw}, {"native", Framing::native}, {"octproz", Framing::octproz}}};

struct Url {
  Scheme scheme = Scheme::tcp;
  std::string text;  ///< As the user wrote it: the name in logs and metrics.
  std::string host;
  std::uint16_t port = 0;
  std::string path;

  bool is_zmq() const { return scheme == Scheme::zmq_tcp || scheme == Scheme::zmq_ipc; }
  bool has_socket_file() const {
    return scheme == Scheme::unix_socket || scheme == Scheme::shm || scheme == Scheme::zmq_ipc;
  }
  /// Connections that this project serves itself, as ZeroMQ's are not.
  bool has_connections() const { return scheme == Scheme::tcp || (has_socket_file() && !is_zmq()); }
};

/// Reads SCHEME://HOST:PORT, SCHEME:PATH or sim:. Throws an Error that says what is wrong.
Url parse_url(const std::string& text);

/// "unix:"
std::string prefix_of(const Url& url);

/// Reads PATH or unix:PATH.
Url parse_socket_path(const std::string& text);

/// Throws if the path cannot be a Unix socket's address.
void check_socket_path(const std::string& path);

}  // namespace spectrad
