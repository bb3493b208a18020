#include "daemon/monitor/monitor.hpp"

#include <spdlog/spdlog.h>

#include "daemon/monitor/prometheus.hpp"
#include "daemon/systemd/notify.hpp"

namespace spectrad {

Monitor::Monitor(asio::io_context& io, ListenPolicy& policy, const Settings& settings,
                 const Metrics& metrics, const Engine& engine, Tap* tap, FindProblem find_problem)
    : find_problem_(std::move(find_problem)),
      for_log_(metrics),
      for_status_(metrics),
      log_ticker_(io),
      status_ticker_(io),
      watchdog_ticker_(io) {
  if (settings.http) {
    view_.emplace(io, settings, metrics, engine.description(), *tap);
    http_.emplace(io, policy, *settings.http, routes(metrics, engine.kind()));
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
    const auto problem = find_problem_();
    respond(HttpServer::Reply::text(problem ? 503 : 200, problem.value_or("ok")));
  };
  return routes;
}

void Monitor::log_summary() {
  const Period period = for_log_.next();
  const bool was_idle = std::exchange(was_idle_, period.idle());
  if (!was_idle || !period.idle()) spdlog::info("{}", period.log_line());
}

void Monitor::show_status() {
  const auto problem = find_problem_();
  if (!std::exchange(had_problem_, problem.has_value()) && problem)
    spdlog::critical("{}", *problem);
  systemd::status(problem.value_or(for_status_.next().status_line()));
}

void Monitor::feed_watchdog() {
  if (!find_problem_()) systemd::alive();
}

}  // namespace spectrad
