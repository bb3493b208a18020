#include "daemon/monitor/summary.hpp"

#include <spdlog/fmt/fmt.h>

#include <utility>

namespace spectrad {

Summary::Reading Summary::read() const {
  Reading reading;
  reading.time = Clock::now();
  reading.processed = metrics_.processed;
  for (const Counter& drops : metrics_.drops) reading.dropped += drops;
  for (const PublisherMetrics& publisher : metrics_.publishers) {
    reading.dropped_for_clients += publisher.dropped;
    reading.clients += publisher.clients;
  }
  reading.paused = metrics_.source_paused.read();
  reading.latencies = metrics_.latencies.read();
  return reading;
}

std::optional<std::string> Summary::next() {
  const Reading now = read();
  const Reading last = std::exchange(last_, now);
  const bool idle =
      now.processed == last.processed && now.dropped == last.dropped && now.paused == last.paused;
  const bool was_idle = std::exchange(idle_, idle);
  if (idle)
    return was_idle ? std::nullopt : std::optional<std::string>("idle: no frames are coming");

  const Seconds elapsed = now.time - last.time;
  const std::string stages = now.latencies.since(last.latencies).summary();
  return fmt::format(
      "{:.1f} frames/s, dropped {} in and {} out, clients {}, source paused {:.0f}%{}{}",
      static_cast<double>(now.processed - last.processed) / elapsed.count(),
      now.dropped - last.dropped, now.dropped_for_clients - last.dropped_for_clients, now.clients,
      100 * ((now.paused - last.paused) / elapsed), stages.empty() ? "" : "; ", stages);
}

}  // namespace spectrad
