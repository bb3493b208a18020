#include "pipeline/engine.hpp"

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "pipeline/cpu/cpu_engine.hpp"

#if SPECTRAD_HAS_CUDA
#include "pipeline/cuda/cuda_engine.hpp"
#endif

namespace spectrad {

void Engine::prepare(const Tables& tables) {
  if (tables.code().text.empty()) return;
  throw bad_settings("pipeline.code needs a GPU, and the engine is {}", description());
}

std::shared_ptr<const Tables> prepare_tables(Engine& engine, const Layout& layout,
                                             const Tuning& tuning) {
  auto tables = std::make_shared<const Tables>(layout, tuning);
  engine.prepare(*tables);
  return tables;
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
    if (options.has_code) throw unavailable("pipeline.code needs a GPU, but {}", obstacle->why);
    why_not_gpu = obstacle->why;
  }
#if SPECTRAD_FFTW
  return cpu::make_engine(layout, options.threads);
#else
  throw unavailable("{}, and this build has no CPU engine (SPECTRAD_FFTW=OFF)", why_not_gpu);
#endif
}

}  // namespace spectrad
