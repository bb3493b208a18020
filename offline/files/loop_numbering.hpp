#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "pipeline/layout.hpp"

namespace spectrad {

/// Numbers the frames of a file that plays in a loop, so that the numbers keep rising. Under a
/// scan, each pass begins at a new place: a recording that ends in mid-place, or lacks a frame,
/// would otherwise have frames of different places combined.
class LoopNumbering {
 public:
  explicit LoopNumbering(const ScanShape& scan) : scan_(scan) {}

  /// `own` is the frame's number in the file, if the framing has one.
  std::uint64_t next(std::optional<std::uint64_t> own) {
    const bool follows_scan = scan_.groups_frames() || scan_.bidirectional;
    has_own_ = own && follows_scan;
    const std::uint64_t number = has_own_ ? *own : frames_;
    if (frames_++ == 0) first_ = last_ = number;
    last_ = std::max(last_, number);
    return base_ + number;
  }

  void start_over() {
    const std::uint64_t place = scan_.repeats;
    // Without volumes, the scanner's direction repeats after an even number of frames.
    const std::uint64_t period = scan_.places > 0
                                     ? place * scan_.places
                                     : place * (scan_.bidirectional && place % 2 == 1 ? 2 : 1);
    // A bare file of only a few frames is a test pattern, with which places and volumes are filled.
    const std::uint64_t unit = has_own_ || frames_ >= period ? period
                               : frames_ >= place            ? place
                                                             : 1;
    base_ += (last_ / unit - first_ / unit + 1) * unit;
    frames_ = 0;
  }

 private:
  ScanShape scan_;
  std::uint64_t base_ = 0;
  // These are of the present pass.
  std::uint64_t frames_ = 0;
  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;
  bool has_own_ = false;
};

}  // namespace spectrad
