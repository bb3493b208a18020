#include "daemon/monitor/monitor.hpp"

#include <spdlog/spdlog.h>

#include "daemon/monitor/prometheus.hpp"
#include "daemon/systemd/notify.hpp"

namespace spectrad {

Monitor::Monitor(asio::io_context& io, Gate& gate, const Settings& settings, const Metrics& metrics,
                 EngineKind engine, Diagnose diagnose)
    : diagnose_(std::move(diagnose)),
      for_log_(metrics),
      for_status_(metrics),
      log_ticker_(io),
      status_ticker_(io),
      watchdog_ticker_(io) {
  if (settings.http) http_.emplace(io, gate, *settings.http, routes(metrics, engine));
  if (settings.summary_interval.count() > 0) {
    log_ticker_.start(settings.summary_interval, [this] { log_summary(); });
  }
  status_ticker_.start(Seconds(1), [this] { show_status(); });
  if (const auto timeout = systemd::watchdog_timeout()) {
    watchdog_ticker_.start(*timeout / 4, [this] { feed_watchdog(); });
  }
}

HttpServer::Routes Monitor::routes(const Metrics& metrics, EngineKind engine) const {
  const auto figures = [&metrics, engine] {
    return HttpServer::Reply{200, "text/plain; version=0.0.4; charset=utf-8",
                             to_prometheus(metrics, engine, read_gpu_sensors())};
  };
  const auto health = [this] {
    const auto illness = diagnose_();
    return HttpServer::Reply{illness ? 503U : 200U, "text/plain; charset=utf-8",
                             illness.value_or("ok") + "\n"};
  };
  return {{"/metrics", figures}, {"/healthz", health}};
}

void Monitor::log_summary() {
  const Period period = for_log_.next();
  const bool was_idle = std::exchange(was_idle_, period.idle());
  if (!was_idle || !period.idle()) spdlog::info("{}", period.in_full());
}

void Monitor::show_status() {
  const auto illness = diagnose_();
  if (!std::exchange(was_ill_, illness.has_value()) && illness) spdlog::critical("{}", *illness);
  systemd::status(illness.value_or(for_status_.next().in_brief()));
}

void Monitor::feed_watchdog() {
  if (!diagnose_()) systemd::alive();
}

}  // namespace spectrad
