#pragma once

#include <bitset>
#include <vector>

#include "pipeline/scan/tracker.hpp"

namespace spectrad {

/// A bit for each output, by its index.
using OutputSet = std::bitset<kMaxOutputs>;

/// Gives each frame its FramePlan. Call it for the frames in the order in which they came.
class ScanPlanner {
 public:
  explicit ScanPlanner(Layout layout);

  /// Outputs that are not `wanted` are not computed. One that is wanted again starts afresh.
  FramePlan plan(const FrameIdentity& frame, OutputSet wanted);

  /// The plan for a last run with no frame, which gives the pictures that are still open.
  FramePlan finish();

  const ScanCounts& counts() const { return all_frames_.counts(); }

 private:
  Layout layout_;
  ScanTracker all_frames_;
  std::vector<ScanTracker> of_output_;  // Each sees only the frames that its output was given.
};

}  // namespace spectrad
