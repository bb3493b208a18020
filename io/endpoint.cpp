#include "io/endpoint.hpp"

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/lexical_cast.hpp>

#include "base/errors.hpp"

namespace spectrad {

std::vector<Endpoint> resolve(asio::io_context& io, const Url& url) {
  if (url.has_socket_file()) {
    check_socket_path(url.path);
    return {asio::local::stream_protocol::endpoint(url.path)};
  }
  ErrorCode error;
  const auto found = asio::ip::tcp::resolver(io).resolve(
      url.host, std::to_string(url.port), asio::ip::tcp::resolver::numeric_service, error);
  if (error) throw unavailable("cannot find the host {}: {}", url.host, error.message());
  return endpoints_of(found);
}

std::vector<Endpoint> endpoints_of(const asio::ip::tcp::resolver::results_type& found) {
  std::vector<Endpoint> endpoints;
  for (const auto& entry : found) endpoints.emplace_back(entry.endpoint());
  return endpoints;
}

std::string host_and_port(const Endpoint& endpoint) {
  const int family = endpoint.protocol().family();
  if (family != AF_INET && family != AF_INET6) return "";
  asio::ip::tcp::endpoint tcp;
  std::memcpy(tcp.data(), endpoint.data(), endpoint.size());
  return boost::lexical_cast<std::string>(tcp);
}

std::string describe_peer(Socket& socket) {
  ErrorCode already_gone;
  std::string address = host_and_port(socket.remote_endpoint(already_gone));
  if (!address.empty()) return address;
  ucred peer{};
  socklen_t size = sizeof peer;
  ::getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid > 0 ? fmt::format("process {}", peer.pid) : "(unknown)";
}

void tune(Socket& socket, std::chrono::seconds patience) {
  // A Unix socket refuses the TCP options, and needs none.
  const auto set = [&](int level, int option, int value) {
    ::setsockopt(socket.native_handle(), level, option, &value, sizeof value);
  };
  constexpr int kProbes = 4;
  const int interval = std::max(1, static_cast<int>(patience.count()) / (kProbes + 1));
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, interval);
  set(IPPROTO_TCP, TCP_KEEPINTVL, interval);
  set(IPPROTO_TCP, TCP_KEEPCNT, kProbes);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
}

Descriptor detach(Socket socket) {
  socket.native_non_blocking(true);
  return Descriptor(socket.release());
}

}  // namespace spectrad
