#include "pipeline/engine.hpp"

#include <algorithm>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "pipeline/cpu/cpu_engine.hpp"

#if SPECTRAD_HAS_CUDA
#include "pipeline/cuda/cuda_engine.hpp"
#endif

namespace spectrad {

void describe_result(const Engine& engine, const Layout& layout, const Tables& tables, int output,
                     const EngineTimes& times, FrameHeader& header) {
  const auto saturated = [](std::uint64_t ns) { return std::min<std::uint64_t>(ns, UINT32_MAX); };
  const OutputShape& shape = layout.outputs[output];
  const OutputTuning& tuning = tables.tuning_of(output);
  set_extents(header, layout.result_extents(output));
  header.type = shape.type;
  header.scale = tuning.scale;
  header.engine = engine.kind();
  header.first_bin = shape.first_bin;
  header.fft_size = layout.fft_size;
  header.range = {static_cast<float>(tuning.range[0]), static_cast<float>(tuning.range[1])};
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
    if (!obstacle) return std::make_unique<cuda::CudaEngine>(layout, options);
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
