#pragma once

#include <array>
#include <functional>

#include "pipeline/engine.hpp"
#include "tools/bench/report.hpp"
#include "tools/bench/workload.hpp"

namespace spectrad::bench {

enum class Part { kernels, sizes, jobs, cpu, shm, tcp, udp, view, reconfigure, process };

inline constexpr Names<Part, 10> kParts{{{"kernels", Part::kernels},
                                         {"sizes", Part::sizes},
                                         {"jobs", Part::jobs},
                                         {"cpu", Part::cpu},
                                         {"shm", Part::shm},
                                         {"tcp", Part::tcp},
                                         {"udp", Part::udp},
                                         {"view", Part::view},
                                         {"reconfigure", Part::reconfigure},
                                         {"process", Part::process}}};

/// The sizes that the rivals take.
inline constexpr std::array<int, 7> kPowersOfTwo{128, 256, 512, 1024, 2048, 4096, 8192};

struct Plan {
  FrameShape frame;
  std::vector<Part> parts;  ///< Empty means all of them.
  bool quick = false;       ///< Sends only a few frames, to see that a benchmark works.
  std::function<void()> on_step;

  int count(int frames) const { return quick ? 4 : frames; }
};

/// Runs as much of the plan as this build can run on this machine.
Report run(const Plan& plan);

using Frames = std::vector<std::uint16_t>;

/// Times the kernels alone, with frames already on the GPU: on all of it, then on 8
/// multiprocessors.
void time_kernels(const FrameShape& frame, const Frames& frames, Report& report);

/// Times the fused engine at each power of two, beside cuFFTDx if the build has it, and at some
/// other sizes, beside the cufft engine.
void time_sizes(const FrameShape& frame, Report& report);

/// Times users' whole jobs, each beside its floor and the cufft engine.
void time_jobs(const Plan& plan, Report& report);

/// Times how long an engine takes to prepare a job that is new, and one that is in the cache.
void time_compiling(Report& report);

/// Microseconds for bare copies of a frame and of its results, from and to pinned memory.
struct Bus {
  double upload = 0;
  double download_f32 = 0;
  double download_half_u8 = 0;
  double both_f32 = 0;  ///< Uploads and downloads at the same time.
  double both_half_u8 = 0;
};

Bus time_bus(const FrameShape& frame);

/// These benchmarks drive the real daemon from other processes.
void time_shm(const Plan& plan, Report& report);
void time_tcp(const Plan& plan, Report& report);
void time_udp(const Plan& plan, Report& report);
void time_view(const Plan& plan, Report& report);
void time_reconfigure(const Plan& plan, Report& report);

/// Times `spectractl process` on a long file, beside reading and writing the same bytes.
void time_process(const Plan& plan, Report& report);

/// Times the CPU engine beside three whole-frame passes.
void time_cpu(const FrameShape& frame, const Frames& frames, Report& report);

}  // namespace spectrad::bench
