#pragma once

#include <fcntl.h>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <string>

#include "daemon/core/connector.hpp"
#include "daemon/core/listen_policy.hpp"

namespace spectrad {

/// A listening TCP or Unix socket. It removes its socket file when it closes, unless that is
/// systemd's.
class Listener final : public Connector {
 public:
  /// `key` is the setting that gave the URL. Throws an Error if the address is not available.
  Listener(asio::io_context& io, ListenPolicy& policy, const Url& url, std::string key);
  ~Listener() override { close(); }

  void next(Handler handler) override;
  void close() noexcept;

  /// Duplicates the descriptor, for a library that accepts connections itself.
  Descriptor duplicate() {
    return Descriptor(::fcntl(acceptor_.native_handle(), F_DUPFD_CLOEXEC, 0));
  }

 private:
  void bind(const Endpoint& endpoint, const Url& url);

  ListenPolicy& policy_;
  std::string key_;
  asio::basic_socket_acceptor<asio::generic::stream_protocol> acceptor_;
  Endpoint peer_;
  asio::steady_timer retry_;
  std::string socket_file_;
  bool failing_ = false;
};

}  // namespace spectrad
