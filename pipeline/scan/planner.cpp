#include "pipeline/scan/planner.hpp"

#include <utility>

namespace spectrad {
namespace {

FramePlan locate(const ScanShape& scan, const FrameIdentity& frame) {
  FramePlan plan;
  const bool has_scan = scan.groups_frames() || scan.reorders_lines() || frame.offset != 0;
  if (!has_scan) return plan;
  // A frame before the scan's start lies nowhere, but the scanner still alternates.
  std::uint64_t in_volume = frame.number + static_cast<std::uint64_t>(frame.offset);
  if (frame.index()) {
    const std::uint64_t volume_frames = std::uint64_t{1} * scan.repeats * scan.places;
    if (volume_frames > 0)
      plan.volume = std::exchange(in_volume, in_volume % volume_frames) / volume_frames;
    plan.place = static_cast<std::uint32_t>(in_volume / scan.repeats);
  }
  plan.reversed = scan.bidirectional && in_volume % 2 == 1;
  return plan;
}

}  // namespace

ScanPlanner::ScanPlanner(Layout layout)
    : layout_(std::move(layout)),
      all_frames_(layout_.scan),
      of_output_(layout_.outputs.size(), all_frames_) {}

FramePlan ScanPlanner::plan(const FrameIdentity& frame, OutputSet wanted) {
  FramePlan plan = locate(layout_.scan, frame);
  if (layout_.scan.groups_frames()) all_frames_.next(frame);
  for (int output = 0; output < layout_.output_count(); ++output) {
    OutputPlan& part = plan.outputs[output];
    if (!wanted[output]) {
      of_output_[output].finish();
      part = OutputPlan::nothing();
    } else if (layout_.spans_frames(output)) {
      part = of_output_[output].next(frame);
    }
  }
  return plan;
}

FramePlan ScanPlanner::finish() {
  all_frames_.finish();
  FramePlan plan;
  for (int output = 0; output < layout_.output_count(); ++output) {
    plan.outputs[output] = of_output_[output].finish();
  }
  return plan;
}

}  // namespace spectrad
