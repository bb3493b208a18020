#pragma once

#include <optional>
#include <string>

#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// The line in the log that tells where the time went.
class Summary {
 public:
  explicit Summary(const Metrics& metrics) : metrics_(metrics), last_(read()) {}

  /// What has happened since the last call. An idle daemon says so once, and then nothing.
  std::optional<std::string> next();

 private:
  struct Reading {
    Deadline time;
    std::uint64_t processed = 0;
    std::uint64_t dropped = 0;
    std::uint64_t dropped_for_clients = 0;
    std::uint64_t clients = 0;
    Seconds paused{0};
    LatencyReading latencies;
  };

  Reading read() const;

  const Metrics& metrics_;
  Reading last_;
  bool idle_ = false;
};

}  // namespace spectrad
