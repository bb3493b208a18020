#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "daemon/monitor/http_server.hpp"

namespace spectrad {

/// Keeps other web pages from reading frames through a visitor's browser.
class OriginCheck {
 public:
  explicit OriginCheck(const Settings& settings);

  /// Returns why the request is refused, or nothing if it is allowed.
  std::optional<std::string> refusal_of(const HttpServer::Request& request) const;

 private:
  std::vector<std::string> names_;
};

}  // namespace spectrad
