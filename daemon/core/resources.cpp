#include "daemon/core/resources.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "common/host/available_memory.hpp"
#include "config/pools.hpp"

namespace spectrad {
namespace {

Seconds warm_up(const Resources& resources, const Settings& settings) {
  const auto tables = std::make_shared<const Tables>(settings.layout, settings.tuning);
  const Lease input = resources.spectra->try_acquire();
  const Lease output = resources.magnitudes->try_acquire();
  Seconds slowest{0};
  for (int lane = 0; lane < resources.engine->lanes(); ++lane) {
    const Deadline started = Clock::now();
    resources.engine->process(lane, {tables, input->data(), {output->data()}});
    slowest = std::max<Seconds>(slowest, Clock::now() - started);
  }
  return slowest;
}

void make_pools(Resources& resources, const Settings& settings) {
  const PoolSizes sizes(settings, resources.engine->lanes());
  const std::string cost = sizes.cost();
  const std::uint64_t available = available_memory();
  if (sizes.total_bytes() > available) {
    throw OutOfMemory(cost + ", and " + format_bytes(available) + " is at hand");
  }
  try {
    resources.spectra = std::make_unique<SlotPool>(
        *resources.engine, sizes.inputs, sizes.input_bytes, settings.shares(Data::spectra));
    resources.magnitudes = std::make_unique<SlotPool>(
        *resources.engine, sizes.outputs, sizes.output_bytes, settings.shares(Data::magnitudes));
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(cost + ": " + error.what());
  }
  spdlog::info("{}", cost);
}

}  // namespace

Resources acquire_resources(const Settings& settings, EngineMaker engine_maker) {
  try {
    Resources resources;
    resources.engine = engine_maker(settings.layout, settings.engine);
    if (settings.engine.backend == Backend::automatic &&
        resources.engine->kind() == EngineKind::cpu) {
      const auto obstacle = gpu_obstacle(settings.engine.device);
      spdlog::warn("running on the CPU: {}",
                   obstacle ? obstacle->why : "the GPU could not be used");
    }
    spdlog::info("engine: {}", resources.engine->description());
    make_pools(resources, settings);
    resources.warm_up = warm_up(resources, settings);
    return resources;
  } catch (const OutOfMemory& error) {
    throw unavailable(
        "not enough memory: {}. Lower frame.lines, pipeline.slots, pipeline.streams, or a "
        "publisher's queue or max_clients; or shrink the result with output.bins or output.type",
        error.what());
  }
}

}  // namespace spectrad
