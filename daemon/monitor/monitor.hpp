#pragma once

#include <functional>
#include <optional>

#include "config/settings/settings.hpp"
#include "daemon/monitor/summary.hpp"
#include "daemon/net/event_loop.hpp"
#include "daemon/net/http_server.hpp"

namespace spectrad {

/// Reports the daemon's state in the log, over HTTP and to systemd. It runs on the main thread, so
/// a hang of that thread stops the watchdog's messages too.
class Monitor {
 public:
  /// Says what hangs, if anything does.
  using FindHang = std::function<std::optional<std::string>()>;

  Monitor(asio::io_context& io, ListenPolicy& policy, const Settings& settings, Metrics& metrics,
          FindHang find_hang);

  /// Serves the live view's routes beside /metrics and /healthz. Call this again before that live
  /// view is destroyed.
  void serve(HttpServer::Routes view_routes, EngineKind engine);

  /// The HOST:PORT of the HTTP server. There must be one.
  std::string http_address() const { return http_.value().address(); }

  /// Logs the period since the last call. An idle daemon says so only once.
  void log_summary();
  /// Explains the slowest frame since the last call, if one was slow.
  void log_slow_frame();

 private:
  std::optional<std::string> find_problem() const;
  void show_status();
  void feed_watchdog();

  const FindHang find_hang_;
  Metrics& metrics_;
  std::optional<HttpServer> http_;
  Summary for_log_;
  Summary for_status_;
  bool was_idle_ = false;
  bool had_problem_ = false;
  Deadline next_slow_frame_;
  Ticker log_ticker_;
  Ticker status_ticker_;
  Ticker watchdog_ticker_;
};

}  // namespace spectrad
