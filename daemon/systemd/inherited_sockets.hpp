#pragma once

#include <vector>

#include "common/io/endpoint.hpp"

namespace spectrad::systemd {

/// The sockets that systemd keeps open across restarts. Each is known by its address, so a socket
/// unit needs no names and no order.
class InheritedSockets {
 public:
  InheritedSockets();

  /// Takes the socket of this type (SOCK_STREAM or SOCK_DGRAM) on one of these addresses, if there
  /// is one. A wildcard on either side matches any host.
  Descriptor take(const std::vector<Endpoint>& addresses, int type);

  /// The addresses of the sockets that have not been taken.
  std::vector<std::string> addresses() const;

 private:
  std::vector<Descriptor> sockets_;
};

}  // namespace spectrad::systemd
