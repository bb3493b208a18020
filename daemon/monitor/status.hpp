// Renders the metrics: as Prometheus text, and as the JSON of `status`.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "common/base/host.hpp"
#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// Formats the metrics in Prometheus's text format.
std::string to_prometheus(const Metrics& metrics, EngineKind engine, const GpuSensors& gpu);

// The daemon's state as JSON, for the control socket and the live view.

/// The counters that belong to no publisher, by their keys.
nlohmann::json describe_counters(const Metrics& metrics);

/// The slowest recent frames, with their times in seconds.
nlohmann::json describe_slowest(const Metrics& metrics);

nlohmann::json describe_publisher(const PublisherMetrics& publisher);

nlohmann::json describe_status(const Settings& settings, const Engine& engine,
                               const Metrics& metrics);

}  // namespace spectrad
