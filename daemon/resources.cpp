#include "daemon/resources.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "daemon/shm_ledger.hpp"
#include "host/memory_at_hand.hpp"

namespace spectrad {
namespace {

/// The most slots that all clients together can hold. With that many to spare, clients that stall
/// cannot starve the rest. A publisher's clients all wait for its newest frames, so they share one
/// queue's worth; each may also be in the middle of a frame of its own, or hold its quota of shared
/// ones.
std::size_t held_by_clients(const Settings& settings, Data data) {
  std::size_t slots = 0;
  for (const PublisherSettings& publisher : settings.publishers) {
    if (publisher.data != data) continue;
    const std::size_t clients = publisher.url.has_connections() ? publisher.max_clients : 1;
    const std::size_t each =
        publisher.url.scheme == Scheme::shm ? ShmLedger::quota_for(publisher.queue) : 1;
    slots += publisher.queue + clients * each;
  }
  return slots;
}

Seconds warm_up(const Resources& resources, const Settings& settings) {
  const auto tables = std::make_shared<const Tables>(settings.layout, settings.tuning);
  const Lease input = resources.spectra->try_acquire();
  const Lease output = resources.magnitudes->try_acquire();
  Seconds slowest{0};
  for (int lane = 0; lane < resources.engine->lanes(); ++lane) {
    const Deadline started = Clock::now();
    resources.engine->process(lane, tables, input->data(), output->data());
    slowest = std::max<Seconds>(slowest, Clock::now() - started);
  }
  return slowest;
}

void make_pools(Resources& resources, const Settings& settings) {
  const std::size_t input_bytes = settings.layout.frame.bytes();
  const std::size_t output_bytes = settings.layout.output_bytes();
  const std::size_t inputs = settings.slots + held_by_clients(settings, Data::spectra);
  const std::size_t outputs =
      resources.engine->lanes() + held_by_clients(settings, Data::magnitudes);
  const std::uint64_t total = inputs * input_bytes + outputs * output_bytes;
  const std::string cost = fmt::format(
      "the pools take {} ({} x {} for spectra, {} x {} for results)", format_bytes(total), inputs,
      format_bytes(input_bytes), outputs, format_bytes(output_bytes));

  const std::uint64_t at_hand = memory_at_hand();
  if (total > at_hand) throw OutOfMemory(cost + ", and " + format_bytes(at_hand) + " is at hand");
  try {
    resources.spectra = std::make_unique<SlotPool>(*resources.engine, inputs, input_bytes,
                                                   settings.shares(Data::spectra));
    resources.magnitudes = std::make_unique<SlotPool>(*resources.engine, outputs, output_bytes,
                                                      settings.shares(Data::magnitudes));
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
