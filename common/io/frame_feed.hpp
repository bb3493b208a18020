#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/base/wait.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

/// Spectra that come when asked for: a file or the simulator.
class FrameFeed {
 public:
  virtual ~FrameFeed() = default;

  /// Fills `payload` with the next frame, and gives its sequence, source_ns and tag.
  /// Nothing at the end, or once `stop` is raised.
  virtual std::optional<FrameHeader> read(std::byte* payload, const Wakeup& stop) = 0;

  /// How many frames there are, if that is known.
  virtual std::optional<std::uint64_t> total_frames() const { return std::nullopt; }

  /// Bytes at the end that were no whole frame.
  virtual std::uint64_t leftover_bytes() const { return 0; }
};

}  // namespace spectrad
