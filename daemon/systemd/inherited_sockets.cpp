#include "daemon/systemd/inherited_sockets.hpp"

#include <systemd/sd-daemon.h>

#include <algorithm>
#include <filesystem>

#include "common/wire/network.hpp"

namespace spectrad::systemd {
namespace {

bool is_at(const Descriptor& socket, const Endpoint& wanted) {
  const Endpoint bound = local_endpoint(socket);
  const auto host = ip_address_of(*bound.data());
  const auto wanted_host = ip_address_of(*wanted.data());
  if (host && wanted_host) {
    return port_of(bound) == port_of(wanted) &&
           (host == wanted_host || host->is_unspecified() || wanted_host->is_unspecified());
  }
  std::error_code missing;
  return !host && !wanted_host &&
         std::filesystem::weakly_canonical(describe(bound), missing) ==
             std::filesystem::weakly_canonical(describe(wanted), missing);
}

}  // namespace

InheritedSockets::InheritedSockets() {
  const int count = ::sd_listen_fds(0);
  for (int i = 0; i < count; ++i) sockets_.emplace_back(SD_LISTEN_FDS_START + i);
}

Descriptor InheritedSockets::take(const std::vector<Endpoint>& addresses, int type) {
  const auto found = std::find_if(sockets_.begin(), sockets_.end(), [&](const Descriptor& socket) {
    return ::sd_is_socket(socket.get(), AF_UNSPEC, type, type == SOCK_STREAM ? 1 : -1) > 0 &&
           std::any_of(addresses.begin(), addresses.end(),
                       [&](const Endpoint& address) { return is_at(socket, address); });
  });
  if (found == sockets_.end()) return {};
  Descriptor socket = std::move(*found);
  sockets_.erase(found);
  return socket;
}

std::vector<std::string> InheritedSockets::addresses() const {
  std::vector<std::string> addresses;
  addresses.reserve(sockets_.size());
  for (const Descriptor& socket : sockets_) addresses.push_back(describe(local_endpoint(socket)));
  return addresses;
}

}  // namespace spectrad::systemd
