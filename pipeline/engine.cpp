#include "pipeline/engine.hpp"

#include <algorithm>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "pipeline/cpu/cpu_engine.hpp"
#include "pipeline/cuda/cuda_engine.hpp"

namespace spectrad {

void describe_result(const Engine& engine, const Layout& layout, const Tables& tables,
                     const EngineTimes& times, FrameHeader& header) {
  const auto saturated = [](std::uint64_t ns) { return std::min<std::uint64_t>(ns, UINT32_MAX); };
  set_extents(header, layout.output_extents());
  header.type = layout.type;
  header.scale = tables.steps().scale;
  header.engine = engine.kind();
  header.first_bin = layout.first_bin;
  header.fft_size = layout.fft_size;
  header.range = tables.range();
  header.upload_ns = saturated(times.upload_ns);
  header.compute_ns = saturated(times.compute_ns);
  header.download_ns = saturated(times.download_ns);
}

std::optional<Obstacle> gpu_obstacle([[maybe_unused]] int device) {
#if SPECTRAD_HAS_CUDA
  return cuda::obstacle(device);
#else
  return Obstacle{"this build has no CUDA support", "./dev build -DSPECTRAD_CUDA=ON"};
#endif
}

std::unique_ptr<Engine> make_engine([[maybe_unused]] const Layout& layout,
                                    const EngineOptions& options) {
  std::string why_not_gpu = "pipeline.backend is cpu";
  if (options.backend != Backend::cpu) {
    const auto obstacle = gpu_obstacle(options.device);
#if SPECTRAD_HAS_CUDA
    if (!obstacle) return cuda::make_engine(layout, options);
#endif
    if (options.backend == Backend::cuda) {
      throw unavailable("pipeline.backend is cuda, but {}", obstacle->why);
    }
    why_not_gpu = obstacle->why;
  }
#if SPECTRAD_FFTW
  return cpu::make_engine(layout, options.threads);
#else
  throw unavailable("{}, and this build has no CPU engine (SPECTRAD_FFTW=OFF)", why_not_gpu);
#endif
}

}  // namespace spectrad
