#pragma once

#include <string>
#include <vector>

#include "daemon/monitor/summary.hpp"
#include "daemon/view/origin.hpp"
#include "daemon/view/tap.hpp"

namespace spectrad {

/// The live view's routes. A page asks for the next picture when it has drawn the last, so a slow
/// link gets fewer and nothing queues up for it. All pages share the same pictures.
class LiveView {
 public:
  LiveView(asio::io_context& io, const Settings& settings, const Metrics& metrics,
           std::string engine, Tap& tap);

  HttpServer::Routes routes();

 private:
  HttpServer::Route same_origin_only(HttpServer::Route route) const;
  void send_picture(const HttpServer::Request& request, const HttpServer::Respond& respond);
  void answer_waiting(const HttpServer::Reply& reply);
  HttpServer::Reply status();

  const Settings& settings_;
  const Metrics& metrics_;
  const std::string engine_;
  Tap& tap_;
  const OriginCheck origin_check_;

  std::string picture_id_;
  HttpServer::Reply picture_{};
  std::vector<HttpServer::Respond> waiting_;
  asio::steady_timer timeout_;

  Summary summary_{metrics_};
  Period period_;
  Deadline period_expiry_;
};

}  // namespace spectrad
