#pragma once

#include <functional>
#include <optional>

#include "config/settings.hpp"
#include "daemon/core/ticker.hpp"
#include "daemon/monitor/http_server.hpp"
#include "daemon/monitor/summary.hpp"
#include "daemon/view/live_view.hpp"

namespace spectrad {

/// Reports the daemon's state in the log, over HTTP and to systemd. It runs on the main thread, so
/// a hang of that thread stops the watchdog's messages too.
class Monitor {
 public:
  /// Returns what is wrong, or nothing if the daemon is healthy.
  using FindProblem = std::function<std::optional<std::string>()>;

  /// `tap` is null if `http` is off.
  Monitor(asio::io_context& io, ListenPolicy& policy, const Settings& settings,
          const Metrics& metrics, const Engine& engine, Tap* tap, FindProblem find_problem);

  /// Logs the period since the last call. An idle daemon says so only once.
  void log_summary();

 private:
  HttpServer::Routes routes(const Metrics& metrics, EngineKind engine);
  void show_status();
  void feed_watchdog();

  const FindProblem find_problem_;
  std::optional<LiveView> view_;
  std::optional<HttpServer> http_;
  Summary for_log_;
  Summary for_status_;
  bool was_idle_ = false;
  bool had_problem_ = false;
  Ticker log_ticker_;
  Ticker status_ticker_;
  Ticker watchdog_ticker_;
};

}  // namespace spectrad
