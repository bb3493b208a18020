#include "pipeline/scan/planner.hpp"

#include <algorithm>
#include <utility>

namespace spectrad {

OutputPlan ScanTracker::next(const FrameIdentity& frame) {
  OutputPlan plan = OutputPlan::nothing();
  const FrameIdentity last = std::exchange(last_, frame);
  if (frame.sender != last.sender) leave_scan(PlaceLoss::sender, plan);
  if (frame.offset != last.offset) leave_scan(PlaceLoss::reload, plan);
  if (frame.generation != last.generation) change_generation(plan);
  if (!frame.index()) {  // It comes before a scan's start, so the next scan is about to begin.
    confirms_restart_ = 0;
    return plan;
  }
  const std::uint64_t index = *frame.index();

  if (newest_ && index <= *newest_) {
    if (!starts_over(frame, last)) {
      ++counts_.late_frames;
      const bool needs_all = min_repeats_ == repeats_;
      if (needs_all && index / repeats_ == *newest_ / repeats_) close_place(PlaceLoss::order, plan);
      return plan;
    }
    leave_scan(PlaceLoss::order, plan);
  }
  confirms_restart_.reset();
  late_run_ = 0;
  skip_to(index, plan);

  plan.takes_frame = place_open_;
  plan.repeat = static_cast<int>(frames_in_place_);
  frames_in_place_ += plan.takes_frame;
  // A frame has one result. If an earlier place has taken that, this one waits for the next frame.
  plan.ends_place = place_open_ && index % repeats_ == repeats_ - 1 && plan.flushed.repeats == 0;
  place_ended_ = plan.ends_place;
  if (plan.ends_place) {
    place_open_ = false;
    ++counts_.whole_places;
  }
  if (places_ == 0) return plan;

  plan.place = static_cast<int>(index / repeats_ % places_);
  if (plan.ends_place) plan.starts_picture = picture_rows_++ == 0;
  // A picture waits in the same way.
  const bool ends_volume = index % (repeats_ * places_) == repeats_ * places_ - 1;
  plan.ends_picture = ends_volume && !place_open_ && !plan.flushes_picture && close_picture();
  return plan;
}

OutputPlan ScanTracker::finish() {
  OutputPlan plan = OutputPlan::nothing();
  leave_scan(PlaceLoss::stop, plan);
  return plan;
}

// Numbers that go back mean late frames, or a sender that counts anew. A count from the start, or
// from far back, is believed at once if a volume has just ended. Otherwise its second frame has to
// confirm it, so that one stray frame cannot cut a volume in two. Any other count is believed once
// it has run on for longer than a doubled place would.
bool ScanTracker::starts_over(const FrameIdentity& frame, const FrameIdentity& last) {
  constexpr std::uint64_t kMostReordering = 64;
  const std::uint64_t index = *frame.index();
  if (std::exchange(confirms_restart_, std::nullopt) == index) return true;
  late_run_ = frame.number == last.number + 1 ? late_run_ + 1 : 1;
  if (late_run_ > std::max<std::uint64_t>(repeats_, 2)) return true;
  const bool from_start = frame.number == 0 || index == 0;
  if (!from_start && *newest_ - index <= kMostReordering) return false;
  const std::uint64_t period = repeats_ * std::max<std::uint64_t>(places_, 1);
  const bool volume_ended = place_ended_ && *newest_ % period == period - 1;
  if (volume_ended && (from_start || index % period == 0)) return true;
  confirms_restart_ = index + 1;
  return false;
}

/// The frames that follow have nothing to do with those so far.
void ScanTracker::leave_scan(PlaceLoss why, OutputPlan& plan) {
  close_place(why, plan);
  if (close_picture()) plan.flushes_picture = true;
  newest_.reset();
}

/// Makes `index` the newest frame, and counts the places that lack a frame because of that.
void ScanTracker::skip_to(std::uint64_t index, OutputPlan& plan) {
  const std::uint64_t place = index / repeats_;
  if (!newest_ || place != *newest_ / repeats_) {
    close_place(PlaceLoss::missing, plan);
    const std::uint64_t unseen = newest_ ? place - *newest_ / repeats_ - 1 : 0;
    counts_.lost_places[static_cast<int>(PlaceLoss::missing)] += unseen;
    place_open_ = true;
    frames_in_place_ = 0;
  }
  const std::uint64_t most_frames = frames_in_place_ + repeats_ - index % repeats_;
  if (most_frames < min_repeats_) close_place(PlaceLoss::missing, plan);
  const bool leaves_volume =
      newest_ && places_ > 0 && place / places_ != *newest_ / repeats_ / places_;
  if (leaves_volume && close_picture()) plan.flushes_picture = true;
  newest_ = index;
}

/// A place's result comes from its frames before the change, or else from those after it.
void ScanTracker::change_generation(OutputPlan& plan) {
  const std::uint64_t frames_to_come = repeats_ - 1 - newest_.value_or(0) % repeats_;
  if (frames_in_place_ >= min_repeats_ || frames_to_come < min_repeats_) {
    close_place(PlaceLoss::reload, plan);
  }
  frames_in_place_ = 0;
}

/// The open place gets no more frames. It gives its result if it has enough, and is lost if not.
void ScanTracker::close_place(PlaceLoss why, OutputPlan& plan) {
  if (!std::exchange(place_open_, false)) return;
  if (frames_in_place_ < min_repeats_) {
    ++counts_.lost_places[static_cast<int>(why)];
    return;
  }
  ++counts_.whole_places;
  plan.flushed.repeats = static_cast<int>(frames_in_place_);
  if (places_ == 0) return;
  plan.flushed.place = static_cast<int>(newest_.value_or(0) / repeats_ % places_);
  plan.flushed.starts_picture = picture_rows_++ == 0;
}

/// Returns whether there was a picture.
bool ScanTracker::close_picture() {
  const std::uint64_t rows = std::exchange(picture_rows_, 0);
  if (rows > 0) ++(rows == places_ ? counts_.whole_volumes : counts_.partial_volumes);
  return rows > 0;
}

int StreamTracker::next(const FrameIdentity& frame) {
  const bool continues =
      last_ && frame.sender == last_->sender && frame.number == last_->number + 1;
  last_ = frame;
  if (!continues) still_absent_ = lead_rows_;
  const int absent = std::min(still_absent_, rows_);
  still_absent_ -= absent;
  return absent;
}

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
    : layout_(std::move(layout)), stream_(layout_), all_frames_(layout_.scan) {
  for (const OutputShape& shape : layout_.outputs) {
    ScanShape scan = layout_.scan;
    if (shape.repeats != Repeats::mean) scan.min_repeats = 0;
    of_output_.emplace_back(scan);
  }
}

FramePlan ScanPlanner::plan(const FrameIdentity& frame, OutputSet wanted) {
  FramePlan plan = locate(layout_.scan, frame);
  plan.absent_rows = stream_.next(frame);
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
  plan.has_frame = false;
  for (int output = 0; output < layout_.output_count(); ++output) {
    plan.outputs[output] = of_output_[output].finish();
  }
  return plan;
}

}  // namespace spectrad
