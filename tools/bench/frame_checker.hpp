#pragma once

#include <vector>

#include "pipeline/layout.hpp"
#include "spectrad/client.hpp"

namespace spectrad::bench {

/// Lets a client check every frame that it times, for a few microseconds each: the first line, the
/// last and one that roams are known ones, chosen by the sequence number, with spectra from a plain
/// DFT.
class FrameChecker {
 public:
  /// What the daemon must be set to for u8 frames to be understood.
  static constexpr const char* kHalfU8 =
      "output={bins: half, scale: db, type: u8, range: [60, 150]}";

  explicit FrameChecker(int samples);

  void plant_lines(std::byte* frame, int lines, std::uint64_t sequence) const;
  /// Throws an Error if the frame is wrong.
  void check(const ReceivedFrame& frame) const;

 private:
  static constexpr std::size_t kLines = 13;  // a prime, so that no slot always gets the same one

  struct Line {
    std::vector<std::uint16_t> samples;
    std::vector<float> magnitudes;
    std::vector<float> counts;
  };

  const Line& line_for(std::uint64_t sequence, int row) const {
    return lines_[(sequence + row) % kLines];
  }

  std::vector<Line> lines_;
};

}  // namespace spectrad::bench
