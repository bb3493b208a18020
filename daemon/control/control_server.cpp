#include "daemon/control/control_server.hpp"

#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include "common/base/errors.hpp"

namespace spectrad {
namespace {

class Conversation : public std::enable_shared_from_this<Conversation> {
 public:
  Conversation(Socket socket, Reloader& reloader)
      : socket_(std::move(socket)), reloader_(reloader) {}

  void listen() {
    asio::async_read_until(socket_, asio::dynamic_buffer(heard_, kMaxControlBytes), '\n',
                           [self = shared_from_this()](ErrorCode error, std::size_t bytes) {
                             self->hear(error, bytes);
                           });
  }

 private:
  void hear(ErrorCode error, std::size_t bytes) {
    if (error == asio::error::not_found) {
      return answer(reloader_.refuse(fmt::format("a request may have {} bytes", kMaxControlBytes)),
                    false);
    }
    if (error && (error != asio::error::eof || heard_.empty())) return;
    const std::string line = error ? heard_ : heard_.substr(0, bytes);  // the last needs no newline
    heard_.erase(0, line.size());
    try {
      answer(reloader_.reload(parse_control_request(line)), !error);
    } catch (const Error& malformed) {
      answer(reloader_.refuse(malformed.what()), !error);
    }
  }

  void answer(const ControlReply& reply, bool goes_on) {
    said_ = encode(reply);
    asio::async_write(socket_, asio::buffer(said_),
                      [self = shared_from_this(), goes_on](ErrorCode error, std::size_t) {
                        if (goes_on && !error) self->listen();
                      });
  }

  Socket socket_;
  Reloader& reloader_;
  std::string heard_;
  std::string said_;
};

}  // namespace

ControlServer::ControlServer(asio::io_context& io, Gate& gate, const Url& url, Reloader& reloader)
    : listener_(io, gate, url, "control"), reloader_(reloader) {
  accept();
}

void ControlServer::accept() {
  listener_.next([this](Socket socket) {
    std::make_shared<Conversation>(std::move(socket), reloader_)->listen();
    accept();
  });
}

}  // namespace spectrad
