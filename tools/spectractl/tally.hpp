#pragma once

#include <cstdint>
#include <optional>

#include "spectrad/frame_header.hpp"

namespace spectrad::ctl {

/// Counts what a client received and what it missed, from the headers alone.
struct Tally {
  void add(const FrameHeader& header) {
    ++frames;
    bytes += header.payload_bytes;
    dropped += header.dropped;
    if (last && last->stream_id == header.stream_id && header.sequence > last->sequence) {
      const std::uint64_t gap = header.sequence - last->sequence - 1;
      skipped += gap > header.dropped ? gap - header.dropped : 0;
    }
    last = header;
  }

  std::uint64_t frames = 0;
  std::uint64_t bytes = 0;
  std::uint64_t dropped = 0;  ///< Frames lost to this client's full queue.
  /// Other gaps in the sequence: frames lost upstream, or left out by `every`.
  std::uint64_t skipped = 0;
  std::optional<FrameHeader> last;
};

}  // namespace spectrad::ctl
