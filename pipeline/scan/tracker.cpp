#include "pipeline/scan/tracker.hpp"

#include <algorithm>
#include <utility>

namespace spectrad {

OutputPlan ScanTracker::next(const FrameIdentity& frame) {
  OutputPlan plan = OutputPlan::nothing();
  const FrameIdentity last = std::exchange(last_, frame);
  if (frame.sender != last.sender) leave_scan(PlaceLoss::sender, plan);
  if (frame.offset != last.offset) leave_scan(PlaceLoss::reload, plan);
  if (!frame.index()) return plan;
  const std::uint64_t index = *frame.index();

  if (newest_ && index <= *newest_) {
    last_was_late_ = !starts_over(index);
    if (last_was_late_) {
      ++counts_.late_frames;
      if (index / repeats_ == *newest_ / repeats_) lose_open_place(PlaceLoss::order);
      return plan;
    }
    leave_scan(PlaceLoss::order, plan);
  }
  last_was_late_ = false;
  if (frame.generation != last.generation) lose_open_place(PlaceLoss::reload);
  skip_to(index, plan);

  plan.repeat = static_cast<int>(index % repeats_);
  plan.takes_frame = plan.repeat == 0 || place_open_;
  plan.ends_place = plan.takes_frame && index % repeats_ == repeats_ - 1;
  place_open_ = plan.takes_frame && !plan.ends_place;
  counts_.whole_places += plan.ends_place;
  if (places_ == 0) return plan;

  plan.place = static_cast<int>(index / repeats_ % places_);
  if (plan.ends_place) plan.starts_picture = picture_rows_++ == 0;
  // A frame has one result. If that is taken, this picture waits for the next frame.
  const bool ends_volume = index % (repeats_ * places_) == repeats_ * places_ - 1;
  plan.ends_picture = ends_volume && !plan.flushes_picture && close_picture();
  return plan;
}

OutputPlan ScanTracker::finish() {
  OutputPlan plan = OutputPlan::nothing();
  leave_scan(PlaceLoss::stop, plan);
  return plan;
}

// Numbers that go back mean a late frame, or a sender that counts anew. A new count begins with a
// volume's first frame. Even that is taken as late if it is a double or fills a known gap, unless
// the frame before it was late too: so a sender that keeps repeating its numbers is never shut out.
bool ScanTracker::starts_over(std::uint64_t index) const {
  if (index % (repeats_ * std::max<std::uint64_t>(places_, 1)) != 0) return false;
  const std::uint64_t place = index / repeats_;
  const bool explained = index == *newest_ || (place >= lost_first_ && place < lost_end_);
  return !explained || last_was_late_ || repeats_ * std::max<std::uint64_t>(places_, 1) == 1;
}

/// The frames that follow have nothing to do with those so far.
void ScanTracker::leave_scan(PlaceLoss why, OutputPlan& plan) {
  lose_open_place(why);
  if (close_picture()) plan.flushes_picture = true;
  newest_.reset();
  lost_first_ = lost_end_ = 0;
}

/// Makes `index` the newest frame, and counts the places that lack a frame because of that.
void ScanTracker::skip_to(std::uint64_t index, OutputPlan& plan) {
  const std::uint64_t place = index / repeats_;
  if (!newest_ || index != *newest_ + 1) {
    lose_open_place(PlaceLoss::missing);
    const std::uint64_t first_unseen = newest_ ? *newest_ / repeats_ + 1 : place;
    count_lost(first_unseen, place + (index % repeats_ != 0), PlaceLoss::missing);
  }
  const bool leaves_volume =
      newest_ && places_ > 0 && place / places_ != *newest_ / repeats_ / places_;
  if (leaves_volume && close_picture()) plan.flushes_picture = true;
  newest_ = index;
}

void ScanTracker::lose_open_place(PlaceLoss why) {
  if (!std::exchange(place_open_, false)) return;
  count_lost(*newest_ / repeats_, *newest_ / repeats_ + 1, why);
}

void ScanTracker::count_lost(std::uint64_t first_place, std::uint64_t end_place, PlaceLoss why) {
  if (first_place >= end_place) return;
  counts_.lost_places[static_cast<int>(why)] += end_place - first_place;
  if (first_place != lost_end_) lost_first_ = first_place;
  lost_end_ = end_place;
}

/// Returns whether there was a picture.
bool ScanTracker::close_picture() {
  const std::uint64_t rows = std::exchange(picture_rows_, 0);
  if (rows > 0) ++(rows == places_ ? counts_.whole_volumes : counts_.partial_volumes);
  return rows > 0;
}

}  // namespace spectrad
