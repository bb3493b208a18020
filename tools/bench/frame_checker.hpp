#pragma once

#include <vector>

#include "pipeline/layout.hpp"
#include "spectrad/client.hpp"

namespace spectrad::bench {

/// Lets a client verify every frame that it times, in a few microseconds. The sender plants known
/// lines in the first row, the last row and one that varies with the sequence number, and the
/// client compares their results with a plain DFT.
class FrameChecker {
 public:
  /// The daemon needs this setting for its u8 frames to be checked.
  static constexpr const char* kHalfU8 =
      "output={bins: half, scale: db, type: u8, range: [60, 150]}";

  explicit FrameChecker(int samples);

  void plant_lines(std::byte* frame, int lines, std::uint64_t sequence) const;
  /// Throws an Error if the frame is wrong.
  void check(const ReceivedFrame& frame) const;

 private:
  // It is a prime, so that no slot always gets the same line.
  static constexpr std::size_t kLines = 13;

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
