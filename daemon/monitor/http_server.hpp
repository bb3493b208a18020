#pragma once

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

  HttpServer(asio::io_context& io, const Url& url, Routes routes);

 private:
  void accept();

  Listener listener_;
  std::shared_ptr<const Routes> routes_;  // each open connection has a share
};

}  // namespace spectrad
