// What a daemon and its peer say to each other about shared memory. docs/protocol.md has the rules.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "spectrad/frame_header.hpp"

namespace spectrad {

/// So few messages always fit a socket's buffer, so the daemon never waits to send one.
constexpr std::size_t lease_quota(std::size_t wanted) {
  return std::min<std::size_t>(wanted, 64);
}

enum class ShmKind : std::uint16_t {
  to_sender = 1,  ///< Greets a sender, and carries the memory's descriptor.
  to_client = 2,  ///< The same for a client.
  grant = 3,      ///< The sender may fill this slot.
  commit = 4,     ///< It has.
  frame = 5,      ///< The client may read this slot.
  release = 6,    ///< It has.
};

struct ShmMessage {
  std::array<char, 4> magic{'S', 'P', 'C', 'M'};
  std::uint16_t version = 1;
  ShmKind kind{};
  std::uint32_t slot = 0;        ///< In a greeting, how many there are.
  std::uint32_t leases = 0;      ///< In a greeting, how many the peer may hold at once.
  std::uint64_t slot_bytes = 0;  ///< In a greeting, from one slot's start to the next.
  std::uint64_t reserved = 0;
  FrameHeader header;  ///< Of a commit or a frame. A sender's greeting has the extents.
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
