#include "bench/benchmarks.hpp"

#include <spdlog/fmt/fmt.h>

#include <fstream>
#include <thread>

#include "base/build.hpp"

namespace spectrad::bench {
namespace {

std::string processor_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.rfind("model name", 0) == 0) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

}  // namespace

Report run_all(const FrameShape& frame) {
  Report report;
  report.facts = {
      {"version", SPECTRAD_VERSION},
      {"frame",
       fmt::format("{} x {} u16 in, Hann, all bins as f32 out", frame.lines, frame.samples)},
      {"cpu", fmt::format("{}, {} cores", processor_name(), std::thread::hardware_concurrency())}};
  [[maybe_unused]] const Frames frames = random_frames(frame);

  if (const auto obstacle = gpu_obstacle()) {
    report.left_out.push_back("the GPU, since " + *obstacle);
  } else {
#if SPECTRAD_HAS_CUDA
    time_kernels(frame, frames, report);
    time_transfers(frame, frames, report);
#endif
  }
#if SPECTRAD_FFTW
  time_cpu(frame, frames, report);
#else
  report.left_out.emplace_back("the CPU, since this build has no FFTW");
#endif
  return report;
}

}  // namespace spectrad::bench
