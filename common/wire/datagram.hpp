#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace spectrad {

inline constexpr std::size_t kMaxDatagramBytes = 65507;

/// The header before each piece of a frame on UDP.
struct DatagramHeader {
  std::array<char, 4> magic{'S', 'P', 'C', 'U'};
  std::uint16_t version = 1;
  std::uint16_t header_bytes = 40;
  std::uint64_t sequence = 0;
  std::uint32_t offset = 0;
  std::uint32_t frame_bytes = 0;
  std::uint64_t source_ns = 0;
  std::uint64_t tag = 0;
};

static_assert(sizeof(DatagramHeader) == 40);

struct Piece {
  DatagramHeader header;
  const std::byte* data;
  std::uint32_t bytes;
};

/// Throws an Error that says what was expected and what came, unless the datagram is a piece of a
/// frame of `frame_bytes`.
Piece parse_datagram(const std::byte* datagram, std::size_t bytes, std::uint64_t frame_bytes);

}  // namespace spectrad
