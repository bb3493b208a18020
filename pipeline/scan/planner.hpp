#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "pipeline/scan/frame_plan.hpp"

namespace spectrad {

/// What decides a frame's part in a scan.
struct FrameIdentity {
  std::uint64_t number = 0;  ///< As its sender counts.
  std::int64_t offset = 0;   ///< scan.offset
  std::uint64_t sender = 0;
  std::uint32_t generation = 0;

  /// The number with the offset, or nothing if that is negative.
  std::optional<std::uint64_t> index() const {
    const std::uint64_t sum = number + static_cast<std::uint64_t>(offset);
    return offset < 0 && sum > number ? std::nullopt : std::optional(sum);
  }
};

/// Why a place gave no result.
enum class PlaceLoss { missing, order, sender, reload, stop };

inline constexpr Names<PlaceLoss, 5> kPlaceLosses{{{"missing", PlaceLoss::missing},
                                                   {"order", PlaceLoss::order},
                                                   {"sender", PlaceLoss::sender},
                                                   {"reload", PlaceLoss::reload},
                                                   {"stop", PlaceLoss::stop}}};

struct ScanCounts {
  std::uint64_t whole_places = 0;
  std::array<std::uint64_t, kPlaceLosses.size()> lost_places{};
  std::uint64_t whole_volumes = 0;
  std::uint64_t partial_volumes = 0;  ///< Volumes with some places, but not all.
  std::uint64_t late_frames = 0;      ///< Frames that came twice, or after a later one.
};

inline ScanCounts operator+(ScanCounts sum, const ScanCounts& more) {
  sum.whole_places += more.whole_places;
  for (std::size_t i = 0; i < sum.lost_places.size(); ++i)
    sum.lost_places[i] += more.lost_places[i];
  sum.whole_volumes += more.whole_volumes;
  sum.partial_volumes += more.partial_volumes;
  sum.late_frames += more.late_frames;
  return sum;
}

/// Follows the frames' numbers through places and volumes. It lets frames be combined only if they
/// came in order, from one sender and under one generation of the settings.
class ScanTracker {
 public:
  explicit ScanTracker(const ScanShape& scan)
      : repeats_(scan.repeats),
        min_repeats_(scan.min_repeats > 0 ? scan.min_repeats : scan.repeats),
        places_(scan.places) {}

  OutputPlan next(const FrameIdentity& frame);

  /// No more frames will come. A place that has enough, or a picture with any row, is due now.
  OutputPlan finish();

  const ScanCounts& counts() const { return counts_; }

 private:
  bool starts_over(const FrameIdentity& frame, const FrameIdentity& last);
  void leave_scan(PlaceLoss why, OutputPlan& plan);
  void skip_to(std::uint64_t index, OutputPlan& plan);
  void change_generation(OutputPlan& plan);
  void close_place(PlaceLoss why, OutputPlan& plan);
  bool close_picture();

  std::uint64_t repeats_;
  std::uint64_t min_repeats_;
  std::uint64_t places_;

  // Places are numbered across volumes here.
  FrameIdentity last_;
  std::optional<std::uint64_t> newest_;  // The highest index of this sender's scan.
  bool place_open_ = false;   // The newest frame's place has no result yet, but can still get one.
  bool place_ended_ = false;  // The newest frame gave its place's result.
  std::uint64_t frames_in_place_ = 0;
  std::uint64_t late_run_ = 0;  // How many late frames have just come with consecutive numbers.
  // The index that would show a new count, if it came next.
  std::optional<std::uint64_t> confirms_restart_;
  std::uint64_t picture_rows_ = 0;  // How many rows the unpublished picture has.
  ScanCounts counts_;
};

/// Follows the frames as one stream of samples. Only a frame that has the next number of the same
/// sender continues it.
class StreamTracker {
 public:
  explicit StreamTracker(const Layout& layout)
      : rows_(layout.transformed_lines()),
        lead_rows_(layout.lead_samples() / layout.hop_samples()) {}

  /// Returns how many of the frame's first segments are not there.
  int next(const FrameIdentity& frame);

 private:
  int rows_;
  int lead_rows_;  // After a gap, so many segments reach back over it.
  std::optional<FrameIdentity> last_;
  int still_absent_ = 0;
};

/// A bit for each output, by its index.
using OutputSet = std::bitset<kMaxOutputs>;

/// Gives each frame its FramePlan. Call it for the frames in the order in which they came.
class ScanPlanner {
 public:
  explicit ScanPlanner(Layout layout);

  /// Outputs that are not `wanted` are not computed. One that is wanted again starts afresh.
  FramePlan plan(const FrameIdentity& frame, OutputSet wanted);

  /// The plan for a last run with no frame, which gives the results that are still open.
  FramePlan finish();

  const ScanCounts& counts() const { return all_frames_.counts(); }

 private:
  Layout layout_;
  StreamTracker stream_;
  ScanTracker all_frames_;
  std::vector<ScanTracker> of_output_;  // Each sees only the frames that its output was given.
};

}  // namespace spectrad
