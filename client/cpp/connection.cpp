#include "client/cpp/connection.hpp"

#include <boost/asio/connect.hpp>
#include <thread>

#include "common/base/errors.hpp"
#include "common/io/endpoint.hpp"

namespace spectrad {

Error not_connectable(const Url& url) {
  return bad_call("{} is not a {} address", url.text, list_schemes(Scheme::kConnections, "or"));
}

Descriptor connect_to(const Url& url, Deadline deadline) {
  constexpr std::chrono::seconds kDeadAfter{30};
  if (!url.has_connections()) throw not_connectable(url);
  asio::io_context io;
  const std::vector<Endpoint> endpoints = resolve(io, url);
  for (;;) {
    Socket socket(io);
    ErrorCode error;
    asio::connect(socket, endpoints, error);
    if (!error) {
      set_tcp_options(socket, kDeadAfter);
      return detach(std::move(socket));
    }
    if (Clock::now() >= deadline) {
      throw unavailable("cannot connect to {}: {}. Is spectrad running?", url.text,
                        error.message());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace spectrad
