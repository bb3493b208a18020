#include "daemon/dataflow/resources.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/base/errors.hpp"
#include "common/base/host.hpp"
#include "common/base/text.hpp"
#include "config/settings/pools.hpp"
#include "daemon/monitor/systemd.hpp"
#include "pipeline/combine/combiner.hpp"
#include "pipeline/fused_limits.hpp"

namespace spectrad {

std::string advise_fused_size(const Layout& layout, bool resamples) {
  if (fused_engine_handles(layout.fft_size)) {
    return fmt::format(
        "this GPU has too little shared memory to fuse an FFT of {}, so cuFFT computes it, in "
        "single precision",
        layout.fft_size);
  }
  const int samples = layout.resampled_samples();
  std::string advice =
      fmt::format("an FFT of {} is not fused, and takes several times as long", layout.fft_size);
  const std::optional<int> longer = nearest_fused_size(samples, 1);
  const std::optional<int> shorter = nearest_fused_size(samples, -1);
  if (longer) {
    advice += fmt::format(
        ". pipeline.fft_size: {0} is fused: it gives the same range in {0} bins, "
        "each {1:.3g} times as wide",
        *longer, 1.0 * layout.fft_size / *longer);
  }
  if (shorter && shorter != samples) {
    const std::string setting =
        resamples ? fmt::format("pipeline.resample.samples: {}", *shorter)
                  : fmt::format("pipeline.resample: {{polynomial: [0, {}], samples: {}}}",
                                samples - 1, *shorter);
    advice += fmt::format(
        ". {} with no padding is fused: it keeps the resolution and {:.0f}% of the range, whatever "
        "lies beyond folds back, and dispersion and any file of positions or a window have to be "
        "made anew",
        setting, 100.0 * *shorter / samples);
  }
  return advice;
}

namespace {

Seconds warm_up(const Resources& resources, const std::shared_ptr<const Tables>& tables) {
  const Lease input = resources.spectra->try_acquire();
  Job job{tables, input->data(), {}};
  std::vector<Lease> results;
  for (const auto& pool : resources.results) {
    if (!pool) job.plan.outputs[job.results.size()] = OutputPlan::nothing();
    job.results.push_back(pool ? results.emplace_back(pool->try_acquire())->data() : nullptr);
  }
  Seconds slowest{0};
  for (int lane = 0; lane < resources.engine->lanes(); ++lane) {
    const Deadline started = Clock::now();
    resources.engine->process(lane, job);
    slowest = std::max<Seconds>(slowest, Clock::now() - started);
  }
  return slowest;
}

/// The CPU engine's memory is not there until it is touched, so its allocation proves nothing.
std::uint64_t untouched_bytes(const Resources& resources, const Settings& settings) {
  if (resources.engine->kind() != EngineKind::cpu) return 0;
  Layout layout = resources.layout;
  layout.allows_fixed_pattern = settings.tuning.pattern_segments > 0;
  return Combiner::bytes_for(layout) + layout.unpacked_bytes();
}

void make_pools(Resources& resources, const Settings& settings) {
  const PoolSizes sizes(settings, resources.engine->lanes());
  const std::uint64_t scratch = untouched_bytes(resources, settings);
  const std::string cost =
      sizes.cost() + (scratch == 0 ? "" : ", and the engine " + format_bytes(scratch));
  const std::uint64_t available = available_memory();
  if (sizes.total_bytes() + scratch > available) {
    throw OutOfMemory(cost + ", and " + format_bytes(available) + " is at hand");
  }
  const auto make_pool = [&](const PoolSize& size) {
    return size.slots == 0 ? nullptr
                           : std::make_unique<SlotPool>(*resources.engine, size.slots,
                                                        size.slot_bytes, size.shared);
  };
  try {
    resources.spectra = make_pool(sizes.spectra);
    for (const PoolSize& size : sizes.results) resources.results.push_back(make_pool(size));
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(cost + ": " + error.what());
  }
  spdlog::info("{}", cost);
}

}  // namespace

Resources acquire_resources(const Settings& settings, EngineMaker engine_maker) {
  try {
    Resources resources;
    resources.layout = layout_in_use(settings);
    if (settings.engine.backend != Backend::cpu) systemd::ask_for_time_to_compile();
    resources.engine = engine_maker(resources.layout, settings.engine);
    if (settings.engine.backend == Backend::automatic &&
        resources.engine->kind() == EngineKind::cpu) {
      const auto obstacle = gpu_obstacle(settings.engine.device);
      spdlog::warn("running on the CPU: {}",
                   obstacle ? obstacle->why : "the GPU could not be used");
    }
    spdlog::info("engine: {}", resources.engine->description());
    if (resources.engine->kind() == EngineKind::cufft &&
        settings.engine.engine == GpuEngine::automatic) {
      const bool resamples = settings.tuning.interpolation != Interpolation::none;
      spdlog::info("{}", advise_fused_size(settings.layout, resamples));
    }
    const auto tables = prepare_tables(*resources.engine, resources.layout, settings.tuning);
    make_pools(resources, settings);
    resources.warm_up = warm_up(resources, tables);
    return resources;
  } catch (const OutOfMemory& error) {
    throw unavailable(
        "not enough memory: {}. Lower frame.lines, pipeline.slots, pipeline.streams, or a "
        "publisher's queue, before or max_clients; or shrink the results with output.bins, "
        "output.type or "
        "scan.places",
        error.what());
  }
}

}  // namespace spectrad
