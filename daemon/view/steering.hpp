#pragma once

#include <string>

#include "daemon/control/commands.hpp"
#include "daemon/view/request.hpp"

namespace spectrad {

/// Passes on the commands of a page that has the token. The token is random, and lasts as long as
/// this object. Each answer describes the controls as they then are.
class Steering {
 public:
  /// The settings of `commands` must have an `http` address.
  Steering(Commands& commands, const Metrics& metrics);

  /// Returns the address that gives a page the token. That lies in the fragment, which a browser
  /// puts in no request and no referrer.
  std::string address(const std::string& host_and_port) const;

  HttpServer::Routes routes();

 private:
  class Page;
  using Order = void (Steering::*)(const std::string& body, const Commands::CallerPtr& page);

  HttpServer::Route guarded(Order order);
  void command(const std::string& body, const Commands::CallerPtr& page);
  void undo(const std::string& key, const Commands::CallerPtr& page);
  std::string describe(const ControlReply& reply) const;

  Commands& commands_;
  const Metrics& metrics_;
  const OriginCheck origin_check_;
  const std::string token_;
};

}  // namespace spectrad
