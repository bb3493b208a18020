#include <algorithm>
#include <cstring>
#include <random>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "common/transport/shm.hpp"
#include "config/settings/pools.hpp"
#include "pipeline/accuracy.hpp"
#include "pipeline/cuda/device.hpp"
#include "pipeline/steps/window.hpp"
#include "tools/doctor/checks.hpp"

namespace spectrad::doctor {
namespace {

/// Tests an engine on a few lines of noise, against a DFT computed in double from its definition.
class SelfTest {
 public:
  explicit SelfTest(int samples)
      : layout_(Layout::plain({kLines, samples})), spectra_(kLines * samples) {
    std::generate(spectra_.begin(), spectra_.end(), std::minstd_rand());
    Tuning tuning;
    tuning.window = make_window(WindowKind::hann, samples);
    tables_ = std::make_shared<const Tables>(layout_, tuning);

    for (int line = 0; line < kLines; ++line) {
      const Curve magnitudes = dft_magnitudes(&spectra_[line * samples], tuning.window);
      expected_.insert(expected_.end(), magnitudes.begin(), magnitudes.end());
    }
  }

  /// Returns the relative error. Throws if it is past the promised bound, or the engine fails.
  double run(const EngineOptions& options, bool in_shared_memory = false) const {
    const std::unique_ptr<Engine> engine = make_engine(layout_, options);
    const std::size_t input_bytes = layout_.frame.bytes();
    if (!in_shared_memory) {
      return run(*engine, engine->allocate(input_bytes).get(),
                 engine->allocate(layout_.result_bytes()).get());
    }
    const std::size_t bytes = input_bytes + layout_.result_bytes();
    const SharedMemory memory(bytes);
    const auto adoption = engine->adopt(memory.data(), bytes);
    return run(*engine, memory.data(), memory.data() + input_bytes);
  }

 private:
  static constexpr int kLines = 3;

  double run(Engine& engine, std::byte* input, std::byte* output) const {
    std::memcpy(input, spectra_.data(), layout_.frame.bytes());
    std::memset(output, 0, layout_.result_bytes());
    engine.prepare(*tables_);
    engine.process(0, {tables_, input, {output}});
    const double error = relative_error(reinterpret_cast<const float*>(output), expected_);
    if (!(error < 1e-6)) throw fault("its result is wrong: the error is {:.1e}", error);
    return error;
  }

  Layout layout_;
  std::vector<std::uint16_t> spectra_;
  std::shared_ptr<const Tables> tables_;
  std::vector<float> expected_;
};

/// Runs a self-test. `verdict` and `remedy` are reported if it fails.
template <class Trial>
void try_engine(const std::string& name, Trial trial, Verdict verdict, const std::string& remedy,
                Findings& findings) {
  try {
    findings.ok("self-test", fmt::format("{}: right to {:.1e}", name, trial()));
  } catch (const Error& error) {
    findings.add(verdict, "self-test", name + ": " + error.what(), remedy);
  }
}

/// The engine and memory mode that the daemon would use, with `auto` resolved.
struct Choice {
  GpuEngine engine;
  MemoryMode memory;
};

[[maybe_unused]] void try_gpu_engines(const Setup& setup, const SelfTest& test, Choice chosen,
                                      Findings& findings) {
  EngineOptions options{Backend::cuda};
  options.device = setup.settings.engine.device;
  options.streams = 1;
  for (const GpuEngine engine : {GpuEngine::fused, GpuEngine::cufft}) {
    for (const MemoryMode memory : {MemoryMode::pinned, MemoryMode::mapped, MemoryMode::managed}) {
      options.engine = engine;
      options.memory = memory;
      const bool is_chosen = engine == chosen.engine && memory == chosen.memory &&
                             setup.settings.engine.backend != Backend::cpu;
      try_engine(
          fmt::format("{} with {} memory{}", name_of(kGpuEngines, engine),
                      name_of(kMemoryModes, memory), is_chosen ? " (these settings)" : ""),
          [&] { return test.run(options); }, is_chosen ? Verdict::failure : Verdict::warning,
          setup.command_to_set({memory != MemoryMode::pinned ? "pipeline.memory=pinned"
                                : engine == GpuEngine::fused ? "pipeline.engine=cufft"
                                                             : "pipeline.engine=fused"}),
          findings);
    }
  }
  options.engine = chosen.engine;
  options.memory = MemoryMode::mapped;
  try_engine(
      "the GPU straight in shm: memory", [&] { return test.run(options, true); }, Verdict::warning,
      "spectractl bench shm  # frames are staged instead; this shows what it costs", findings);
}

void check_gpu(const Setup& setup, [[maybe_unused]] const SelfTest& test, Findings& findings) {
  const EngineOptions& wanted = setup.settings.engine;
  findings.ok("build", "spectrad " SPECTRAD_VERSION " (" SPECTRAD_FEATURES ")");
  if (const auto obstacle = gpu_obstacle(wanted.device)) {
    return findings.add(setup.without_gpu(), "GPU", obstacle->why, obstacle->remedy);
  }
#if SPECTRAD_HAS_CUDA
  const cuda::Device device = cuda::query_device(wanted.device);
  findings.ok("GPU", fmt::format("{}, sm_{}, {} SMs, {}; this binary has code for it", device.name,
                                 device.architecture, device.multiprocessors,
                                 device.integrated ? "integrated" : "discrete"));
  findings.ok("driver", fmt::format("for CUDA {}; the toolkit was {}", cuda::driver_version(),
                                    cuda::toolkit_version()));
  try_gpu_engines(setup, test,
                  {cuda::choose_engine(device, wanted.engine, setup.settings.layout.fft_size),
                   wanted.memory == MemoryMode::automatic
                       ? cuda::choose_memory(device, layout_in_use(setup.settings), wanted)
                       : wanted.memory},
                  findings);
#endif
}

}  // namespace

void check_engines(const Setup& setup, Findings& findings) {
  const Settings& settings = setup.settings;
  const int fft_size = settings.layout.fft_size;
  const SelfTest test(fused_engine_handles(fft_size) ? fft_size : 2048);
  check_gpu(setup, test, findings);
  const bool needs_cpu =
      settings.engine.backend == Backend::cpu ||
      (settings.engine.backend == Backend::automatic && gpu_obstacle(settings.engine.device));
  if (!SPECTRAD_FFTW && !needs_cpu) return;
  try_engine(
      "FFTW on the CPU", [&] { return test.run({Backend::cpu}); },
      needs_cpu ? Verdict::failure : Verdict::warning, "./dev build -DSPECTRAD_FFTW=ON", findings);
}

}  // namespace spectrad::doctor
