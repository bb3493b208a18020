// A frame's latency by stage, from the stamps in its header.
#pragma once

#include <array>
#include <string>

#include "common/base/histogram.hpp"
#include "common/base/names.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

/// upload, compute and download are the engine's own account of process.
enum class Stage { receive, queue, process, upload, compute, download, publish, send, total };

inline constexpr Names<Stage, 9> kStages{{{"receive", Stage::receive},
                                          {"queue", Stage::queue},
                                          {"process", Stage::process},
                                          {"upload", Stage::upload},
                                          {"compute", Stage::compute},
                                          {"download", Stage::download},
                                          {"publish", Stage::publish},
                                          {"send", Stage::send},
                                          {"total", Stage::total}}};

constexpr bool is_inside_engine(Stage stage) {
  return stage == Stage::upload || stage == Stage::compute || stage == Stage::download;
}

/// One Distribution for each stage.
struct LatencyReading {
  const Distribution& operator[](Stage stage) const { return stages[static_cast<int>(stage)]; }
  LatencyReading since(const LatencyReading& earlier) const;

  /// "p50/p99 ms: receive 1.210/1.530, queue ...", without the stages that saw no frame.
  std::string summary() const;

  std::array<Distribution, kStages.size()> stages;
};

/// Any thread may add to it.
class Latencies {
 public:
  /// The stages up to done_ns.
  void add_processed(const FrameHeader& header);
  /// The stages after it. `sent_ns` is when the last byte went, or 0 if that is not known.
  void add_published(const FrameHeader& header, std::uint64_t sent_ns);

  LatencyReading read() const;

 private:
  void add(Stage stage, std::uint64_t ns) { stages_[static_cast<int>(stage)].add(ns); }

  std::array<Histogram, kStages.size()> stages_;
};

}  // namespace spectrad
