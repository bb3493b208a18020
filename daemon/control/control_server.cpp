#include "daemon/control/control_server.hpp"

#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include "common/base/errors.hpp"

namespace spectrad {
namespace {

class ControlConnection : public std::enable_shared_from_this<ControlConnection> {
 public:
  ControlConnection(Socket socket, Reloader& reloader)
      : socket_(std::move(socket)), reloader_(reloader) {}

  void read_request() {
    asio::async_read_until(socket_, asio::dynamic_buffer(input_, kMaxControlBytes), '\n',
                           [self = shared_from_this()](ErrorCode error, std::size_t bytes) {
                             self->handle_request(error, bytes);
                           });
  }

 private:
  void handle_request(ErrorCode error, std::size_t bytes) {
    if (error == asio::error::not_found) {
      return send_reply(
          reloader_.refuse(fmt::format("a request may have {} bytes", kMaxControlBytes)), false);
    }
    if (error && (error != asio::error::eof || input_.empty())) return;
    // The last request needs no newline.
    const std::string line = error ? input_ : input_.substr(0, bytes);
    input_.erase(0, line.size());
    try {
      send_reply(reloader_.reload(parse_control_request(line)), !error);
    } catch (const Error& malformed) {
      send_reply(reloader_.refuse(malformed.what()), !error);
    }
  }

  void send_reply(const ControlReply& reply, bool keep_open) {
    output_ = encode(reply);
    asio::async_write(socket_, asio::buffer(output_),
                      [self = shared_from_this(), keep_open](ErrorCode error, std::size_t) {
                        if (keep_open && !error) self->read_request();
                      });
  }

  Socket socket_;
  Reloader& reloader_;
  std::string input_;
  std::string output_;
};

}  // namespace

ControlServer::ControlServer(asio::io_context& io, ListenPolicy& policy, const Url& url,
                             Reloader& reloader)
    : listener_(io, policy, url, "control"), reloader_(reloader) {
  accept();
}

void ControlServer::accept() {
  listener_.next([this](Socket socket) {
    std::make_shared<ControlConnection>(std::move(socket), reloader_)->read_request();
    accept();
  });
}

}  // namespace spectrad
