#include "daemon/monitor/http_server.hpp"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace spectrad {
namespace {

namespace http = boost::beast::http;

constexpr long kMaxConnections = 64;
constexpr std::chrono::seconds kTimeLimit{10};
constexpr const char* kPlainText = "text/plain; charset=utf-8";

/// One request and its answer. The parser's own limit keeps a header within 8 KiB.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Socket socket, std::shared_ptr<const HttpServer::Routes> routes)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), routes_(std::move(routes)) {}

  void start() {
    timer_.expires_after(kTimeLimit);
    timer_.async_wait([weak = weak_from_this()](ErrorCode) {
      if (const auto self = weak.lock()) self->socket_.close();
    });
    http::async_read_header(
        socket_, buffer_, parser_, [self = shared_from_this()](ErrorCode error, std::size_t) {
          if (error == http::error::end_of_stream) return;
          self->send(error ? HttpServer::Reply{400, kPlainText, "bad request\n"} : self->route());
        });
  }

 private:
  HttpServer::Reply route() {
    const auto& request = parser_.get();
    const std::string path(request.target().substr(0, request.target().find('?')));
    const auto found = routes_->find(path);
    if (found == routes_->end()) {
      std::string body = "not found; there are";
      for (const auto& entry : *routes_) body += " " + entry.first;
      return {404, kPlainText, body + "\n"};
    }
    if (request.method() != http::verb::get && request.method() != http::verb::head) {
      response_.set(http::field::allow, "GET, HEAD");
      return {405, kPlainText, "only GET and HEAD are allowed\n"};
    }
    return found->second();
  }

  void send(HttpServer::Reply reply) {
    response_.result(reply.status);
    response_.set(http::field::content_type, reply.content_type);
    response_.keep_alive(false);
    response_.content_length(reply.body.size());
    if (parser_.get().method() != http::verb::head) response_.body() = std::move(reply.body);
    http::async_write(socket_, response_, [self = shared_from_this()](ErrorCode, std::size_t) {});
  }

  Socket socket_;
  asio::steady_timer timer_;
  std::shared_ptr<const HttpServer::Routes> routes_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::empty_body> parser_;
  http::response<http::string_body> response_;
};

}  // namespace

HttpServer::HttpServer(asio::io_context& io, const Url& url, Routes routes)
    : listener_(io, url, "http"), routes_(std::make_shared<const Routes>(std::move(routes))) {
  accept();
}

void HttpServer::accept() {
  listener_.next([this](Socket socket) {
    if (routes_.use_count() <= kMaxConnections) {
      std::make_shared<Exchange>(std::move(socket), routes_)->start();
    }
    accept();
  });
}

}  // namespace spectrad
