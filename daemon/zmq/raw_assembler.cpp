#include "daemon/zmq/raw_assembler.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace spectrad::zmq {

void RawAssembler::add(const std::string& connection, std::string_view bytes) {
  Partial& partial = partials_[connection];
  while (!bytes.empty() && (partial.filled > 0 || begin(partial))) {
    const std::size_t count = std::min(bytes.size(), frame_bytes_ - partial.filled);
    if (partial.slot)
      bytes.copy(reinterpret_cast<char*>(partial.slot->data()) + partial.filled, count);
    bytes.remove_prefix(count);
    partial.filled = (partial.filled + count) % frame_bytes_;
    if (partial.filled == 0 && partial.slot)
      deliver_(std::move(partial.slot), partial.first_byte_ns);
  }
  partial.last_heard = Clock::now();
  if (partial.filled == 0) partials_.erase(connection);
  // Two turns in a row show that the others have nothing waiting.
  if (std::exchange(last_connection_, connection) == connection) give_up_the_silent();
}

bool RawAssembler::begin(Partial& partial) {
  std::size_t held = 0;
  Partial* oldest = nullptr;
  for (auto& [connection, other] : partials_) {
    if (!other.slot) continue;
    ++held;
    if (oldest == nullptr || other.last_heard < oldest->last_heard) oldest = &other;
  }
  if (held == intake_.pool().size()) give_up(*oldest);  // or no slot would ever come free
  partial.slot = intake_.wait_for_slot(stop_);
  partial.first_byte_ns = monotonic_ns();
  return partial.slot != nullptr;
}

void RawAssembler::give_up(Partial& partial) {
  spdlog::warn("source: a sender stopped {} bytes into a frame of {}; that frame is dropped",
               partial.filled, frame_bytes_);
  intake_.drop(Drop::incomplete);
  partial.slot.reset();
}

void RawAssembler::give_up_the_silent() {
  constexpr std::size_t kMostRemembered = 64;
  const Deadline now = Clock::now();
  for (auto& [connection, partial] : partials_) {
    if (partial.slot && connection != last_connection_ && stall_timeout_.count() > 0 &&
        now - partial.last_heard > stall_timeout_) {
      give_up(partial);
    }
  }
  if (partials_.size() <= kMostRemembered) return;
  const auto oldest = std::min_element(
      partials_.begin(), partials_.end(),
      [](const auto& a, const auto& b) { return a.second.last_heard < b.second.last_heard; });
  if (!oldest->second.slot) partials_.erase(oldest);
}

}  // namespace spectrad::zmq
