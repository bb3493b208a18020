#include "tools/bench/benchmarks.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "common/base/build.hpp"
#include "pipeline/cuda/device.hpp"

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

Report run(const Plan& plan) {
  const FrameShape& frame = plan.frame;
  Report report;
  report.facts = {
      {"version", SPECTRAD_VERSION},
      {"frame",
       fmt::format("{} x {} u16 in, Hann, all bins as f32 out", frame.lines, frame.samples)},
      {"cpu", fmt::format("{}, {} cores", processor_name(), std::thread::hardware_concurrency())}};
  const auto wants = [&](Part part) {
    return plan.parts.empty() || std::count(plan.parts.begin(), plan.parts.end(), part) > 0;
  };

  if (const auto obstacle = gpu_obstacle()) {
    report.left_out.push_back("the GPU, since " + obstacle->why);
  } else {
#if SPECTRAD_HAS_NVCC
    const cuda::Device device = cuda::query_device();
    report.facts.emplace_back("gpu", fmt::format("{}, sm_{}, {} SMs", device.name,
                                                 device.architecture, device.multiprocessors));
    report.facts.emplace_back("toolkit", "CUDA " + cuda::toolkit_version());
    report.facts.emplace_back("driver", "for CUDA " + cuda::driver_version());
    if (wants(Part::kernels)) time_kernels(frame, random_frames(frame), report);
    if (wants(Part::sizes)) time_sizes(frame, report);
    if (wants(Part::jobs)) {
      time_jobs(plan, report);
      time_compiling(report);
    }
#endif
  }
#if SPECTRAD_FFTW
  if (wants(Part::cpu)) time_cpu(frame, random_frames(frame), report);
#else
  report.left_out.emplace_back("the CPU, since this build has no FFTW");
  if (gpu_obstacle()) return report;
#endif
  if (wants(Part::shm)) time_shm(plan, report);
  if (wants(Part::tcp)) time_tcp(plan, report);
  if (wants(Part::udp)) time_udp(plan, report);
  if (wants(Part::view)) time_view(plan, report);
  if (wants(Part::reconfigure)) time_reconfigure(plan, report);
  if (wants(Part::process)) time_process(plan, report);
  return report;
}

}  // namespace spectrad::bench
