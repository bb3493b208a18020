#pragma once

#include <string>

#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// The change in the metrics over an interval of time.
struct Period {
  bool idle() const;
  double rate() const { return static_cast<double>(processed) / length.count(); }

  /// Describes the period for the log, with the latency of each stage.
  std::string log_line() const;
  /// Describes it briefly, for systemctl status.
  std::string status_line() const;

  Seconds length{0};
  std::uint64_t processed = 0;
  std::uint64_t dropped = 0;
  std::uint64_t dropped_for_clients = 0;
  std::uint64_t clients = 0;  ///< The number connected at the period's end.
  Seconds paused{0};
  LatencyReading latencies;
  std::uint64_t lost_places = 0;
  std::uint64_t late_frames = 0;
};

/// Cuts the daemon's running totals into periods.
class Summary {
 public:
  explicit Summary(const Metrics& metrics) : metrics_(metrics), last_(read_totals()) {}

  /// Returns the period since the last call.
  Period next();

 private:
  Period read_totals() const;

  const Metrics& metrics_;
  Period last_;
};

}  // namespace spectrad
