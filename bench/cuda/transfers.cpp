#include <cstring>
#include <future>

#include "base/clock.hpp"
#include "base/errors.hpp"
#include "bench/benchmarks.hpp"

namespace spectrad::bench {
namespace {

/// Drives each lane from its own thread, as the daemon does. The first result becomes `expected`.
Timing time_engine(const Job& job, const Frames& frames, const EngineOptions& options,
                   std::vector<float>& expected) {
  const auto engine = make_engine(job.layout, options);
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  for (int lane = 0; lane < engine->lanes(); ++lane) {
    inputs.push_back(engine->allocate(job.layout.frame.bytes()));
    outputs.push_back(engine->allocate(job.layout.output_bytes()));
    std::memcpy(inputs.back().get(), frames.data(), job.layout.frame.bytes());
    std::memset(outputs.back().get(), 0xff, job.layout.output_bytes());
  }
  const auto drive = [&](int lane) {
    for (int i = 0; i < kFrames; ++i) {
      engine->process(lane, job.tables, inputs[lane].get(), outputs[lane].get());
    }
  };

  std::vector<double> times;
  for (int round = 0; round < 7; ++round) {
    const Deadline started = Clock::now();
    std::vector<std::future<void>> lanes(engine->lanes());
    for (int lane = 0; lane < engine->lanes(); ++lane) {
      lanes[lane] = std::async(std::launch::async, drive, lane);
    }
    for (auto& lane : lanes) lane.get();
    times.push_back(Seconds(Clock::now() - started).count() * 1e6 / kFrames / engine->lanes());
  }

  const std::string name = fmt::format("{}, {}", name_of(kGpuEngines, options.engine),
                                       name_of(kMemoryModes, options.memory));
  const auto* const result = reinterpret_cast<const float*>(outputs.back().get());
  if (expected.empty()) {
    expected.assign(result, result + job.bins());
    return {name, median(times), job.bytes(), {}};
  }
  return {name, median(times), job.bytes(), checked_error(name.c_str(), result, expected)};
}

}  // namespace

void time_transfers(const FrameShape& frame, const Frames& frames, Report& report) {
  const Job job = plain_job(frame);
  std::vector<float> expected;
  for (const int streams : {1, EngineOptions().streams}) {
    Group group{streams == 1 ? "one_frame" : "overlapped",
                streams == 1 ? "Host to host, one frame at a time"
                             : fmt::format("Host to host, {} streams", streams),
                false,
                {}};
    for (const GpuEngine engine : {GpuEngine::cufft, GpuEngine::fused}) {
      for (const MemoryMode memory :
           {MemoryMode::pinned, MemoryMode::mapped, MemoryMode::managed}) {
        group.timings.push_back(
            time_engine(job, frames, {Backend::cuda, engine, memory, streams}, expected));
      }
    }
    report.groups.push_back(group);
  }
}

}  // namespace spectrad::bench
