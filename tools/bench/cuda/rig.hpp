#pragma once

#include <functional>

#include "pipeline/cuda/runtime.hpp"
#include "tools/bench/benchmarks.hpp"
#include "tools/bench/cuda/rivals.hpp"

namespace spectrad::bench {

using MakeContender = std::function<std::unique_ptr<GpuContender>(const Workload&)>;

/// The engines' own chain, as a lane runs it between its copies.
MakeContender chain_maker(EngineKind kind, int multiprocessors);

/// How many frames take turns, and how often their run is timed.
struct Effort {
  int frames = kFrames;
  int rounds = 51;
};

/// Runs contenders over all the frames of one workload.
class Rig {
 public:
  Rig(Workload workload, const Frames& frames, Effort effort = {});

  /// Returns the default output's last result.
  std::vector<float> run_once(const MakeContender& make) const;

  /// Times a contender as a graph, which leaves the host's launches out. Its result must match
  /// `expected`, unless that is empty.
  Timing time(const std::string& name, const MakeContender& make,
              const std::vector<float>& expected = {}, double bound = 1e-5) const;

 private:
  std::byte* result_of(int frame, int output) const;
  void enqueue_frames(GpuContender& contender) const;
  double microseconds(GpuContender& contender) const;

  Workload workload_;
  Effort effort_;
  Buffer input_;
  std::vector<Buffer> results_;
  cuda::Stream stream_ = cuda::make_stream();
  cuda::Event started_ = cuda::make_event();
  cuda::Event finished_ = cuda::make_event();
};

}  // namespace spectrad::bench
