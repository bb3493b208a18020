#pragma once

#include <cstdint>
#include <string>

#include "base/names.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

enum class Scheme { tcp, unix_socket, file, simulator };

inline constexpr Names<Framing, 2> kFramings{{{"raw", Framing::raw}, {"native", Framing::native}}};

struct Url {
  Scheme scheme = Scheme::tcp;
  std::string text;  ///< As the user wrote it: the name in logs and metrics.
  std::string host;
  std::uint16_t port = 0;
  std::string path;

  bool is_socket() const { return scheme == Scheme::tcp || scheme == Scheme::unix_socket; }
};

/// Reads tcp://HOST:PORT, unix:PATH, file:PATH or sim:. Throws an Error that says what is wrong.
Url parse_url(const std::string& text);

/// Reads PATH or unix:PATH.
Url parse_socket_path(const std::string& text);

/// Throws if the path cannot be a Unix socket's address.
void check_socket_path(const std::string& path);

}  // namespace spectrad
