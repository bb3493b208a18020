#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "daemon/net/connector.hpp"

namespace spectrad {

/// Answers GET, HEAD and POST on a few fixed paths, on the thread that runs `io`.
class HttpServer {
 public:
  struct Request {
    std::string query;  ///< The text after the question mark.
    std::string host;
    std::string origin;
    std::string fetch_site;  ///< The Sec-Fetch-Site header.
    std::string authorization;
    std::string body;
    std::function<bool()> is_gone;  ///< Whether the connection has closed since.
  };
  struct Reply {
    static Reply text(unsigned status, const std::string& line) {
      return {status, "text/plain; charset=utf-8", line + "\n"};
    }

    unsigned status;
    std::string content_type;
    std::string body;
  };
  /// A route calls this exactly once, now or later.
  using Respond = std::function<void(Reply)>;
  using Route = std::function<void(const Request&, const Respond&)>;
  /// A route for GET and HEAD goes by its path, and one for POST by "POST " and its path.
  using Routes = std::map<std::string, Route>;

  HttpServer(asio::io_context& io, ListenPolicy& policy, const Url& url);

  /// The HOST:PORT at which a browser finds the server.
  std::string address() const;

  void set_routes(Routes routes) { routes_ = std::move(routes); }

 private:
  class Exchange;

  void accept();

  Listener listener_;
  Routes routes_;
  std::deque<std::weak_ptr<Exchange>> exchanges_;  // The oldest comes first.
};

}  // namespace spectrad
