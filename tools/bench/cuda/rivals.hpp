#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "pipeline/output.hpp"
#include "pipeline/view.hpp"
#include "tools/bench/workload.hpp"

namespace spectrad::bench {

/// One way to do a Workload on frames that are already on the GPU.
class GpuContender {
 public:
  virtual ~GpuContender() = default;

  /// Frames are enqueued in their order.
  virtual void enqueue(InputView input, const PerOutput<OutputView>& results,
                       cudaStream_t stream) = 0;
};

// What the engines are measured against. The first three take plain u16le frames with no padding.

/// The loop that people write by hand: a window kernel, cufftExecC2C in place, a magnitude kernel.
std::unique_ptr<GpuContender> make_baseline(const Workload& workload);

/// The most that cuFFT gives without callbacks: a vector window, R2C, a mirroring magnitude.
std::unique_ptr<GpuContender> make_best_cufft(const Workload& workload);

/// Reads the u16 and writes them as f32. No engine can be faster.
std::unique_ptr<GpuContender> make_floor(const Workload& workload);

/// The floor of any other workload: it reads as many bytes as a frame has, and writes as many as
/// its result has. Both must be multiples of 16.
std::unique_ptr<GpuContender> make_traffic_floor(const Workload& workload);

}  // namespace spectrad::bench
