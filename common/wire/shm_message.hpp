// The messages that lend slots of shared memory. docs/protocol.md has the rules.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "spectrad/frame_header.hpp"

namespace spectrad {

/// Caps the leases that a peer may hold. That many messages always fit a socket's buffer, so the
/// daemon never waits to send one.
constexpr std::size_t lease_quota(std::size_t wanted) {
  return std::min<std::size_t>(wanted, 64);
}

enum class ShmKind : std::uint16_t {
  to_sender = 1,  ///< Greets a sender, and carries the memory's descriptor.
  to_client = 2,  ///< Greets a client, and carries the memory's descriptor.
  grant = 3,      ///< The sender may fill this slot.
  commit = 4,     ///< The sender has filled this slot.
  frame = 5,      ///< The client may read this slot.
  release = 6,    ///< The client has finished with this slot.
};

struct ShmMessage {
  std::array<char, 4> magic{'S', 'P', 'C', 'M'};
  std::uint16_t version = 1;
  ShmKind kind{};
  std::uint32_t slot = 0;        ///< The slot's index; in a greeting, the number of slots.
  std::uint32_t leases = 0;      ///< In a greeting, how many the peer may hold at once.
  std::uint64_t slot_bytes = 0;  ///< In a greeting, the stride from one slot to the next.
  std::uint64_t reserved = 0;
  /// Describes a committed or lent frame. A sender's greeting has only the extents.
  FrameHeader header;
};

static_assert(sizeof(ShmMessage) == 192);

inline ShmMessage shm_message(ShmKind kind, std::uint32_t slot, const FrameHeader& header = {}) {
  ShmMessage message;
  message.kind = kind;
  message.slot = slot;
  message.header = header;
  return message;
}

/// Throws an Error unless the first `bytes` of `message` can begin one of this kind.
void check_message(const ShmMessage& message, std::size_t bytes, ShmKind expected);

}  // namespace spectrad
