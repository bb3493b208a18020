#include "daemon/monitor/summary.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <utility>

namespace spectrad {

constexpr const char* kIdle = "idle: no frames are coming";

// A frame's stages need not end in the period that counts it.
bool Period::idle() const {
  return processed == 0 && dropped == 0 && paused.count() == 0 &&
         std::all_of(latencies.stages.begin(), latencies.stages.end(),
                     [](const Distribution& stage) { return stage.count() == 0; });
}

std::string Period::log_line() const {
  if (idle()) return kIdle;
  const std::string stages = latencies.summary();
  const std::string scan =
      lost_places + late_frames == 0
          ? ""
          : fmt::format(", places lost {}, frames late {}", lost_places, late_frames);
  return fmt::format(
      "{:.1f} frames/s, dropped {} in and {} out, clients {}, source paused {:.0f}%{}{}{}", rate(),
      dropped, dropped_for_clients, clients, 100 * (paused / length), scan,
      stages.empty() ? "" : "; ", stages);
}

std::string Period::status_line() const {
  if (idle()) return kIdle;
  std::string text = fmt::format("{:.1f} frames/s", rate());
  // With no client there is no total latency, so the engine's is shown.
  const Stage stage = latencies[Stage::total].count() > 0 ? Stage::total : Stage::process;
  if (latencies[stage].count() > 0) {
    text += fmt::format(", p99 {:.3f} ms ({})", latencies[stage].quantile(0.99) * 1e3,
                        name_of(kStages, stage));
  }
  return text + fmt::format(", dropped {} in and {} out, clients {}", dropped, dropped_for_clients,
                            clients);
}

Period Summary::read_totals() const {
  Period totals;
  totals.length = Clock::now().time_since_epoch();
  totals.processed = metrics_.processed;
  for (const Counter& drops : metrics_.drops) totals.dropped += drops;
  for (const PublisherMetrics& publisher : metrics_.publishers) {
    totals.dropped_for_clients += publisher.dropped;
    totals.clients += publisher.clients;
  }
  const ScanCounts scan = metrics_.scan.read();
  for (const std::uint64_t lost : scan.lost_places) totals.lost_places += lost;
  totals.late_frames = scan.late_frames;
  totals.paused = metrics_.source_paused.read();
  totals.latencies = metrics_.latencies.read();
  return totals;
}

Period Summary::next() {
  const Period now = read_totals();
  const Period last = std::exchange(last_, now);
  return {now.length - last.length,
          now.processed - last.processed,
          now.dropped - last.dropped,
          now.dropped_for_clients - last.dropped_for_clients,
          now.clients,
          now.paused - last.paused,
          now.latencies.since(last.latencies),
          now.lost_places - last.lost_places,
          now.late_frames - last.late_frames};
}

}  // namespace spectrad
