#pragma once

#include "bench/report.hpp"
#include "bench/workload.hpp"
#include "pipeline/engine.hpp"

namespace spectrad::bench {

/// Everything that this build can run on this machine.
Report run_all(const FrameShape& frame);

using Frames = std::vector<std::uint16_t>;

/// The kernels alone, with frames already on the GPU: on all of it, then on 8 multiprocessors.
void time_kernels(const FrameShape& frame, const Frames& frames, Report& report);

/// The GPU engines from host memory to host memory, in every memory mode.
void time_transfers(const FrameShape& frame, const Frames& frames, Report& report);

/// The CPU engine beside three whole-frame passes.
void time_cpu(const FrameShape& frame, const Frames& frames, Report& report);

}  // namespace spectrad::bench
