#include "daemon/net/http_server.hpp"

#include <algorithm>
#include <boost/asio/ip/host_name.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "common/base/wait.hpp"

namespace spectrad {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t kMaxConnections = 64;
constexpr std::chrono::seconds kTimeLimit{10};
constexpr std::uint64_t kMaxBodyBytes = 64 << 10;

}  // namespace

/// One request and its response. The parser's own limit keeps a header within 8 KiB.
class HttpServer::Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Socket socket, const Routes& routes)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), routes_(routes) {}

  void close() { socket_.close(); }

  void start() {
    timer_.expires_after(kTimeLimit);
    timer_.async_wait([weak = weak_from_this()](ErrorCode) {
      if (const auto self = weak.lock()) self->close();
    });
    parser_.body_limit(kMaxBodyBytes);
    http::async_read(socket_, buffer_, parser_,
                     [self = shared_from_this()](ErrorCode error, std::size_t) {
                       if (error == http::error::end_of_stream) return;
                       self->answer(error);
                     });
  }

 private:
  void answer(ErrorCode error) {
    if (error == http::error::header_limit)
      return send(Reply::text(431, "a header may have 8 KiB"));
    if (error == http::error::body_limit) return send(Reply::text(413, "a body may have 64 KiB"));
    if (error) return send(Reply::text(400, "bad request"));
    const auto& request = parser_.get();
    const std::string target(request.target());
    const std::string path = target.substr(0, target.find('?'));
    const auto post = routes_.find("POST " + path);
    const bool needs_post = post != routes_.end();
    const auto found = needs_post ? post : routes_.find(path);
    if (found == routes_.end()) {
      return send(
          Reply::text(404, "not found; there are / for the live view, /metrics and /healthz"));
    }
    const http::verb method = request.method();
    if (needs_post ? method != http::verb::post
                   : method != http::verb::get && method != http::verb::head) {
      const std::string allowed = needs_post ? "POST" : "GET, HEAD";
      response_.set(http::field::allow, allowed);
      return send(Reply::text(405, "this path takes only " + allowed));
    }
    found->second(
        {target.substr(std::min(path.size() + 1, target.size())),
         std::string(request[http::field::host]), std::string(request[http::field::origin]),
         std::string(request["Sec-Fetch-Site"]), std::string(request[http::field::authorization]),
         request.body(), [self = shared_from_this()] { return self->is_gone(); }},
        [self = shared_from_this()](Reply reply) { self->send(std::move(reply)); });
  }

  bool is_gone() {
    return !socket_.is_open() ||
           wait_for(socket_.native_handle(), POLLRDHUP, nullptr, Clock::now()).events != 0;
  }

  void send(Reply reply) {
    if (!socket_.is_open()) return;  // Thousands of closed exchanges may be answered at once.
    response_.result(reply.status);
    response_.set(http::field::content_type, reply.content_type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'");
    response_.set("Cross-Origin-Resource-Policy", "same-origin");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.keep_alive(false);
    response_.content_length(reply.body.size());
    if (parser_.get().method() != http::verb::head) response_.body() = std::move(reply.body);
    http::async_write(socket_, response_, [self = shared_from_this()](ErrorCode, std::size_t) {});
  }

  Socket socket_;
  asio::steady_timer timer_;
  const Routes& routes_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::string_body> parser_;
  http::response<http::string_body> response_;
};

HttpServer::HttpServer(asio::io_context& io, ListenPolicy& policy, const Url& url)
    : listener_(io, policy, url, "http") {
  accept();
}

std::string HttpServer::address() const {
  const Endpoint bound = local_endpoint(listener_.duplicate());
  const auto ip = ip_address_of(*bound.data());
  if (ip && ip->is_unspecified())
    return fmt::format("{}:{}", asio::ip::host_name(), port_of(bound));
  return describe(bound);
}

// At the limit the oldest connection is closed, so that idle ones cannot keep a health check out.
void HttpServer::accept() {
  listener_.next([this](Socket socket) {
    exchanges_.erase(std::remove_if(exchanges_.begin(), exchanges_.end(),
                                    [](const auto& exchange) { return exchange.expired(); }),
                     exchanges_.end());
    if (exchanges_.size() == kMaxConnections) {
      exchanges_.front().lock()->close();
      exchanges_.pop_front();
    }
    const auto exchange = std::make_shared<Exchange>(std::move(socket), routes_);
    exchanges_.push_back(exchange);
    exchange->start();
    accept();
  });
}

}  // namespace spectrad
