#pragma once

#include <cstdint>
#include <string>

#include "base/names.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

enum class Scheme { tcp, udp, unix_socket, shm, file, simulator };

inline constexpr Names<Framing, 2> kFramings{{{"raw", Framing::raw}, {"native", Framing::native}}};

struct Url {
  Scheme scheme = Scheme::tcp;
  std::string text;  ///< As the user wrote it: the name in logs and metrics.
  std::string host;
  std::uint16_t port = 0;
  std::string path;

  bool has_socket_file() const { return scheme == Scheme::unix_socket || scheme == Scheme::shm; }
  bool has_connections() const { return scheme == Scheme::tcp || has_socket_file(); }
};

/// Reads tcp://HOST:PORT, udp://HOST:PORT, unix:PATH, shm:PATH, file:PATH or sim:. Throws an Error
/// that says what is wrong.
Url parse_url(const std::string& text);

/// "unix:"
std::string prefix_of(const Url& url);

/// Reads PATH or unix:PATH.
Url parse_socket_path(const std::string& text);

/// Throws if the path cannot be a Unix socket's address.
void check_socket_path(const std::string& path);

}  // namespace spectrad
