#include "config/pools.hpp"

#include <spdlog/fmt/fmt.h>

#include "common/base/text.hpp"
#include "common/wire/shm_message.hpp"

namespace spectrad {
namespace {

constexpr int kHeldByLiveView = 1;

/// The most slots that all clients together can hold. With that many to spare, clients that stall
/// cannot starve the rest. A publisher's clients all wait for its newest frames, so they share one
/// queue's worth; each may also be in the middle of a frame of its own, or hold its quota of shared
/// ones.
std::size_t held_by_clients(const Settings& settings, Data data) {
  std::size_t slots = 0;
  for (const PublisherSettings& publisher : settings.publishers) {
    if (publisher.data != data) continue;
    const std::size_t clients = publisher.url.has_connections() ? publisher.max_clients : 1;
    const std::size_t each = publisher.url.shares_pool() ? lease_quota(publisher.queue) : 1;
    slots += publisher.queue + clients * each;
  }
  return slots;
}

}  // namespace

PoolSizes::PoolSizes(const Settings& settings, int lanes)
    : inputs(settings.slots + held_by_clients(settings, Data::spectra)),
      input_bytes(settings.layout.frame.bytes()),
      outputs(lanes + (settings.http ? kHeldByLiveView : 0) +
              held_by_clients(settings, Data::magnitudes)),
      output_bytes(settings.layout.result_bytes()) {}

std::string PoolSizes::cost() const {
  return fmt::format("the pools take {} ({} x {} for spectra, {} x {} for results)",
                     format_bytes(total_bytes()), inputs, format_bytes(input_bytes), outputs,
                     format_bytes(output_bytes));
}

}  // namespace spectrad
