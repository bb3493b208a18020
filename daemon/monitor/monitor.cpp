#include "daemon/monitor/monitor.hpp"

#include <spdlog/spdlog.h>

#include "daemon/monitor/prometheus.hpp"
#include "daemon/systemd/notify.hpp"

namespace spectrad {

Monitor::Monitor(asio::io_context& io, Gate& gate, const Settings& settings, const Metrics& metrics,
                 const Engine& engine, Tap* tap, Diagnose diagnose)
    : diagnose_(std::move(diagnose)),
      for_log_(metrics),
      for_status_(metrics),
      log_ticker_(io),
      status_ticker_(io),
      watchdog_ticker_(io) {
  if (settings.http) {
    view_.emplace(io, settings, metrics, engine.description(), *tap);
    http_.emplace(io, gate, *settings.http, routes(metrics, engine.kind()));
  }
  if (settings.summary_interval.count() > 0) {
    log_ticker_.start(settings.summary_interval, [this] { log_summary(); });
  }
  status_ticker_.start(Seconds(1), [this] { show_status(); });
  if (const auto timeout = systemd::watchdog_timeout()) {
    watchdog_ticker_.start(*timeout / 4, [this] { feed_watchdog(); });
  }
}

HttpServer::Routes Monitor::routes(const Metrics& metrics, EngineKind engine) {
  HttpServer::Routes routes = view_->routes();
  routes["/metrics"] = [&metrics, engine](const auto& /*request*/, const auto& respond) {
    respond({200, "text/plain; version=0.0.4; charset=utf-8",
             to_prometheus(metrics, engine, read_gpu_sensors())});
  };
  routes["/healthz"] = [this](const auto& /*request*/, const auto& respond) {
    const auto illness = diagnose_();
    respond(HttpServer::Reply::text(illness ? 503 : 200, illness.value_or("ok")));
  };
  return routes;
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
