#include <iostream>

#include "base/errors.hpp"
#include "bench/benchmarks.hpp"
#include "client/spectractl/commands.hpp"

namespace spectrad::ctl {

void benchmark(const Arguments& arguments) {
  FrameShape frame;
  bool json = false;
  CommandLine line(
      "spectractl bench [options]\n\nTimes each engine beside the usual ways to do its work, and "
      "checks its results.");
  line.option("lines", "N", frame.lines, "lines a frame, up to 10000 (1000)")
      .option("samples", "N", frame.samples, "samples a line: 512, 1024, 2048 or 4096 (2048)")
      .flag("json", json, "print JSON instead of a table");
  if (!line.parse(arguments)) return;
  if (frame.lines < 1 || frame.lines > 10000) {
    throw bad_call("--lines: expected 1 to 10000, got {}", frame.lines);
  }
  if (!fused_engine_handles(frame.samples)) {
    throw bad_call("--samples: expected 512, 1024, 2048 or 4096, got {}", frame.samples);
  }
  const bench::Report report = bench::run_all(frame);
  std::cout << (json ? bench::to_json(report) : bench::to_table(report));
}

}  // namespace spectrad::ctl
