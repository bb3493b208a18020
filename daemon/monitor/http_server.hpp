#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "daemon/listener.hpp"

namespace spectrad {

/// Answers GET and HEAD on a few fixed paths, on the thread that runs `io`.
class HttpServer {
 public:
  struct Reply {
    unsigned status;
    std::string content_type;
    std::string body;
  };
  using Routes = std::map<std::string, std::function<Reply()>>;

  HttpServer(asio::io_context& io, Gate& gate, const Url& url, Routes routes);

 private:
  class Exchange;

  void accept();

  Listener listener_;
  const Routes routes_;
  std::deque<std::weak_ptr<Exchange>> exchanges_;  // the oldest first
};

}  // namespace spectrad
