#include "pipeline/engine.hpp"

#include "base/build.hpp"
#include "base/errors.hpp"
#include "pipeline/cpu/cpu_engine.hpp"
#include "pipeline/cuda/cuda_engine.hpp"

namespace spectrad {

std::optional<std::string> gpu_obstacle() {
#if SPECTRAD_HAS_CUDA
  return cuda::obstacle();
#else
  return "this build has no CUDA support";
#endif
}

std::unique_ptr<Engine> make_engine([[maybe_unused]] const Layout& layout,
                                    const EngineOptions& options) {
  std::string why_not_gpu = "pipeline.backend is cpu";
  if (options.backend != Backend::cpu) {
    const auto obstacle = gpu_obstacle();
#if SPECTRAD_HAS_CUDA
    if (!obstacle) return cuda::make_engine(layout, options);
#endif
    if (options.backend == Backend::cuda) {
      throw unavailable("pipeline.backend is cuda, but {}", *obstacle);
    }
    why_not_gpu = *obstacle;
  }
#if SPECTRAD_FFTW
  return cpu::make_engine(layout, options.threads);
#else
  throw unavailable("{}, and this build has no CPU engine (SPECTRAD_FFTW=OFF)", why_not_gpu);
#endif
}

}  // namespace spectrad
