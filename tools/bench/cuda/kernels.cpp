#include <cuda.h>

#include <cmath>
#include <memory>

#include "common/base/errors.hpp"
#include "pipeline/cuda/device.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "tools/bench/cuda/cufftdx.hpp"
#include "tools/bench/cuda/rig.hpp"
#include "tools/bench/cuda/rivals.hpp"
#include "tools/bench/jobs.hpp"

namespace spectrad::bench {

/// While the result lives, all CUDA work that this thread starts runs on `multiprocessors` of the
/// GPU's, in a green context. Throws an Error if the toolkit, driver or GPU cannot do that.
std::shared_ptr<void> confine_to(unsigned multiprocessors);

#if CUDART_VERSION >= 12050

namespace {

/// Looked up while running, so that the program starts on a machine with no driver.
template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  SPECTRAD_CHECK(cudaGetDriverEntryPointByVersion(name, &address, 12050, cudaEnableDefault));
  if (address == nullptr) throw unavailable("the driver has no {}", name);
  return reinterpret_cast<Function*>(address);
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS)
    throw unavailable("{} gave CUresult {}", call, static_cast<int>(result));
}

}  // namespace

#define SPECTRAD_DRIVER(name) driver_function<decltype(name)>(#name)
#define SPECTRAD_CALL(name, ...) check(SPECTRAD_DRIVER(name)(__VA_ARGS__), #name)

std::shared_ptr<void> confine_to(unsigned multiprocessors) {
  CUdevice device = 0;
  CUdevResource all{};
  CUdevResource part{};
  unsigned parts = 1;
  SPECTRAD_CALL(cuDeviceGet, &device, 0);
  SPECTRAD_CALL(cuDeviceGetDevResource, device, &all, CU_DEV_RESOURCE_TYPE_SM);
  SPECTRAD_CALL(cuDevSmResourceSplitByCount, &part, &parts, &all, nullptr, 0, multiprocessors);
  if (part.sm.smCount != multiprocessors) {
    throw unavailable("this GPU splits into parts of {}", part.sm.smCount);
  }

  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext previous = nullptr;
  CUcontext confined = nullptr;
  auto* const set_current = SPECTRAD_DRIVER(cuCtxSetCurrent);
  auto* const destroy = SPECTRAD_DRIVER(cuGreenCtxDestroy);
  SPECTRAD_CALL(cuCtxGetCurrent, &previous);
  SPECTRAD_CALL(cuDevResourceGenerateDesc, &description, &part, 1);
  SPECTRAD_CALL(cuGreenCtxCreate, &green, description, device, CU_GREEN_CTX_DEFAULT_STREAM);
  std::shared_ptr<void> confinement(green, [=](CUgreenCtx context) {
    set_current(previous);
    destroy(context);
  });
  SPECTRAD_CALL(cuCtxFromGreenCtx, &confined, green);
  check(set_current(confined), "cuCtxSetCurrent");
  return confinement;
}

#else

std::shared_ptr<void> confine_to(unsigned /*multiprocessors*/) {
  throw unavailable("that needs a build with CUDA 12.5 or later");
}

#endif

// Which workloads and contenders the kernels' benchmarks time.

namespace {

constexpr double kHalfBound = 3e-3;

struct Engines {
  MakeContender fused;
  MakeContender cufft;
};

std::vector<Timing> time_plain(const Rig& rig, const Engines& engines) {
  const std::vector<float> expected = rig.run_once(make_baseline);
  return {rig.time("baseline", make_baseline), rig.time("cufft engine", engines.cufft, expected),
          rig.time("best of plain cuFFT", make_best_cufft, expected),
          rig.time("fused engine", engines.fused, expected), rig.time("floor", make_floor)};
}

std::vector<Timing> time_chains(const FrameShape& frame, const Frames& frames,
                                const Engines& engines) {
  std::vector<Timing> timings = time_plain(Rig(plain_workload(frame), frames), engines);
  const auto add_fused = [&](const char* name, const Workload& workload, double bound = 1e-5) {
    const FrameShape& shape = workload.layout.frame;
    const Rig rig(workload, shape.bytes() == frame.bytes() ? frames : random_frames(shape));
    timings.push_back(rig.time(name, engines.fused, rig.run_once(engines.cufft), bound));
  };
  add_fused("fused engine, line footers", line_footer_workload(frame));
  add_fused("fused engine, one of two channels by lines", one_channel_workload(frame));
  add_fused("fused engine, one of two channels by samples", alternating_channel_workload(frame));
  add_fused("fused engine, half the bins as u8", small_result_workload(frame), 1e-3);
  if (frame.lines > 1) add_fused("fused engine, less the frame's mean", frame_mean_workload(frame));
  timings.push_back(
      Rig(imaging_workload(frame), frames).time("imaging chain, cufft engine", engines.cufft));
  add_fused("imaging chain, fused engine", imaging_workload(frame));
  add_fused("imaging chain, half precision", half_precision_workload(frame), kHalfBound);
  add_fused("imaging chain and a second output, u8", preview_workload(frame));
  add_fused("imaging chain to an en-face angiogram", en_face_workload(frame, {true, false, false}));
  add_fused("that angiogram, registered", en_face_workload(frame, {true, true, false}), 1e-3);
  // An edge that nearly ties with the surface may fall either way.
  add_fused("that angiogram, of a slab", en_face_workload(frame, {true, false, true}), 1e-2);
  add_fused("window alone to an en-face angiogram", en_face_workload(frame, {false, false, false}));
  add_fused("window alone to a registered one", en_face_workload(frame, {false, true, false}),
            1e-3);
  // Where two segments vary almost alike, the engines may choose differently.
  if (frame.lines > 1)
    add_fused("imaging chain less its fixed pattern", fixed_pattern_workload(frame), 1e-3);
  return timings;
}

/// A frame with as many lines of this size as make the `frame`'s number of samples, or just under.
FrameShape cut_to(const FrameShape& frame, int size) {
  return {std::max(1, frame.lines * frame.samples / size), size};
}

std::vector<Timing> time_each_size(const FrameShape& frame, const Engines& engines) {
  std::vector<Timing> timings;
  for (const int size : kPowersOfTwo) {
    const FrameShape shape = cut_to(frame, size);
    const Frames frames = random_frames(shape);
    const auto add = [&](const char* job, const Workload& workload, double bound = 1e-5) {
      const std::string name = fmt::format("{} x {}, {}", shape.lines, size, job);
      const Rig rig(workload, frames);
      const std::vector<float> expected = rig.run_once(engines.cufft);
      timings.push_back(rig.time(name, engines.fused, expected, bound));
#ifdef SPECTRAD_CUFFTDX_ARCHITECTURE
      std::optional<Timing> best;
      for (const MakeContender& peer : cufftdx_makers(workload)) {
        const Timing timing = rig.time(name + ", cuFFTDx", peer, expected);
        if (!best || timing.microseconds < best->microseconds) best = timing;
      }
      if (best) timings.push_back(*best);
#endif
    };
    add("plain", plain_workload(shape));
    add("imaging", imaging_workload(shape));
    add("imaging, half precision", half_precision_workload(shape), kHalfBound);
  }
  // These are 64 times 26, 33 and 61: a common camera's line, an odd multiple, and the largest
  // prime.
  for (const int size : {1664, 2112, 3904}) {
    const FrameShape shape = cut_to(frame, size);
    const Frames frames = random_frames(shape);
    const auto add = [&](const char* job, const Workload& workload) {
      const std::string name = fmt::format("{} x {}, {}", shape.lines, size, job);
      const Rig rig(workload, frames);
      timings.push_back(rig.time(name, engines.fused, rig.run_once(engines.cufft)));
      timings.push_back(rig.time(name + ", cufft engine", engines.cufft));
    };
    add("plain", plain_workload(shape));
    add("imaging", imaging_workload(shape));
  }
  return timings;
}

/// The times are scaled to a frame of 1000 x 2048 samples.
std::vector<Timing> time_each_job(const Plan& plan, const Engines& engines) {
  // Frames this large keep the whole GPU busy, and no cache holds one. So two will do, and the
  // cufft engine on 8 multiprocessors takes seconds even with few rounds.
  const int samples = plan.quick ? 1 << 18 : 1 << 25;
  constexpr Effort kEffort{2, 7};
  // These are enough bytes for the widest samples, which have four.
  const Frames frames = random_frames({samples / kFrames, 2 * kEffort.frames});
  std::vector<Timing> timings;
  for (const WholeJob& job : whole_jobs(samples)) {
    const Rig rig(job.workload, frames, kEffort);
    const Extents extents = job.workload.layout.frame.extents();
    const double scale = 1000.0 * 2048 / extents.rows / extents.columns;
    for (Timing timing : {rig.time(job.name, engines.fused, rig.run_once(engines.cufft), job.bound),
                          rig.time(job.name + ", floor", make_traffic_floor),
                          rig.time(job.name + ", cufft engine", engines.cufft)}) {
      timing.microseconds *= scale;
      timing.bytes = std::llround(scale * static_cast<double>(timing.bytes));
      timings.push_back(timing);
    }
    plan.on_step();
  }
  return timings;
}

/// Adds `group` twice, with the timings on the whole GPU and on a Xavier's share of it.
template <class Time>
void time_on_both(Group group, Time time, Report& report) {
  const auto add = [&](const char* name, const char* title, int multiprocessors) {
    report.groups.push_back({group.name + name, group.title + title, group.has_baseline,
                             time(Engines{chain_maker(EngineKind::fused, multiprocessors),
                                          chain_maker(EngineKind::cufft, multiprocessors)})});
  };
  constexpr int kXavierSize = 8;
  const cuda::Device device = cuda::query_device();
  add("whole_gpu", ", whole GPU", device.multiprocessors);
  if (device.multiprocessors <= kXavierSize) return;

  std::shared_ptr<void> confinement;
  try {
    confinement = confine_to(kXavierSize);
  } catch (const Error& error) {
    report.left_out.push_back(std::string("the run on 8 SMs, since ") + error.what());
    return;
  }
  add("8_sms", ", 8 SMs", kXavierSize);
}

}  // namespace

void time_kernels(const FrameShape& frame, const Frames& frames, Report& report) {
  time_on_both(
      {"", "Kernels", true, {}},
      [&](const Engines& engines) { return time_chains(frame, frames, engines); }, report);
}

void time_sizes(const FrameShape& frame, Report& report) {
  time_on_both(
      {"sizes_", "Fused sizes", false, {}},
      [&](const Engines& engines) { return time_each_size(frame, engines); }, report);
}

void time_jobs(const Plan& plan, Report& report) {
  time_on_both(
      {"jobs_", "Jobs, for 1000 x 2048 samples", false, {}},
      [&](const Engines& engines) { return time_each_job(plan, engines); }, report);
}

}  // namespace spectrad::bench
