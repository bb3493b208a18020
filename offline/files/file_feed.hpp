#pragma once

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "common/transport/frame_feed.hpp"
#include "common/transport/sequence.hpp"
#include "offline/files/spectra_file.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// Numbers frames so that the numbers keep rising from one pass to the next. A pass is one turn of
/// a loop, or a run of native files whose own numbers rise. Under a scan, each pass begins at a new
/// place: a recording that ends in mid-place, or lacks a frame, would otherwise have frames of
/// different places combined. The first pass keeps its own numbers even where they wrap, since
/// the frames' consumer unwraps such a counter itself.
class PassNumbering {
 public:
  PassNumbering(const ScanShape& scan, bool loops, bool joins_frames = false)
      : scan_(scan),
        keeps_own_(!loops || joins_frames || scan.groups_frames() || scan.bidirectional) {}

  /// `own` is the frame's number in the file, if the framing has one.
  std::uint64_t next(std::optional<std::uint64_t> own) {
    has_own_ = own && keeps_own_;
    const std::uint64_t number = has_own_ ? counter_.unwrap(*own) : frames_;
    if (frames_++ == 0) {
      last_ = number;
      if (next_pass_) base_ = *next_pass_ - number / unit_ * unit_;
    }
    last_ = std::max(last_, number);
    if (has_own_ && !next_pass_) wrapped_ = number - *own;
    return base_ + number - wrapped_;
  }

  /// A native file whose numbers do not follow those before it is another recording.
  void begin_file_at(std::uint64_t own) {
    if (has_own_ && frames_ > 0 && SequenceUnwrapper(counter_).unwrap(own) <= last_) start_over();
  }

  void start_over() {
    const std::uint64_t place = scan_.repeats;
    // Without volumes, the scanner's direction repeats after an even number of frames.
    const std::uint64_t period = scan_.places > 0
                                     ? place * scan_.places
                                     : place * (scan_.bidirectional && place % 2 == 1 ? 2 : 1);
    // A bare file of only a few frames is a test pattern, with which places and volumes are filled.
    unit_ = has_own_ || frames_ >= period ? period : frames_ >= place ? place : 1;
    next_pass_ = base_ + (last_ / unit_ + 1) * unit_;
    frames_ = 0;
    counter_ = {};
  }

 private:
  ScanShape scan_;
  bool keeps_own_;
  std::uint64_t base_ = 0;
  std::uint64_t wrapped_ = 0;  // What the consumer adds for the wraps of the first pass.
  // The next pass begins in the place or volume, of `unit_` frames, that has this first number.
  std::optional<std::uint64_t> next_pass_;
  std::uint64_t unit_ = 1;
  // The members below describe the present pass.
  std::uint64_t frames_ = 0;
  std::uint64_t last_ = 0;
  SequenceUnwrapper counter_;
  bool has_own_ = false;
};

/// Reads spectra from an array or a file in any framing, from the files that a pattern matches, or
/// from a pipe. No frame spans two files, unless they are joined.
class FileFeed final : public FrameFeed {
 public:
  struct Options {
    std::optional<Framing> framing{};  ///< Empty is that of the side files, or else raw.
    std::uint64_t offset = 0;          ///< The bytes to skip in each file.
    bool loop = false;
    ScanShape scan{};          ///< Lets each pass of a loop begin at a new place.
    std::uint64_t frames = 0;  ///< The most frames to give, or 0 for no limit.
    /// Whether the user chose `frame.lines`, and with it the lines that an array has left over.
    bool lines_given = true;
    /// What the user types before `offset` and `frames`, for the advice in messages.
    const char* key_prefix = "source.";
    ArrayChoice array{};
    bool joined = false;  ///< Whether the files are one run of bytes.
    /// Whether segments reach from frame to frame, so that each gap must begin a new `stream_id`.
    bool joins_frames = false;
  };

  /// Throws an Error if a file cannot be read, plainly does not hold such frames, or has a size
  /// that nothing explains.
  FileFeed(const std::string& pattern, const FrameShape& frame, const Options& options);

  /// Throws an Error if a file is damaged, or no longer holds what it did at the start.
  std::optional<FrameHeader> read(std::byte* payload, const Wakeup& stop) override;
  std::optional<std::uint64_t> total_frames() const override;
  std::uint64_t leftover_bytes() const override { return leftover_; }
  bool has_backlog() const override { return pipe_ != nullptr && pipe_->waiting_bytes() > 0; }
  Seconds blocked_for() override { return progress_.busy_for(); }

  /// Says if a file that will be read to its end has bytes after its last whole frame.
  const std::optional<std::string>& warning() const { return warning_; }

  /// Whether the first file, or its side file, says what a frame is like.
  bool describes_frames() const { return describes_frames_; }

 private:
  /// Joined files count as one.
  std::size_t file_count() const { return options_.joined ? 1 : paths_.size(); }
  void open(std::size_t index);
  void check_layout();
  void check_is_no_container(std::string_view start) const;
  void check_format(SampleFormat named) const;
  void inspect_files();
  void check_frame(const FrameHeader& header, const std::byte* payload) const;
  void reopen(std::size_t index);
  bool go_to_next_file();

  /// Where a recorded frame stood in the stream that was recorded.
  struct Origin {
    std::uint64_t stream_id;
    std::uint64_t sequence;
  };
  void open_table();
  std::optional<Origin> read_origin(const FrameHeader& header);
  bool follows_gap(const FrameHeader& header);

  std::vector<std::string> paths_;
  FrameShape frame_;
  Options options_;
  PassNumbering numbering_{options_.scan, options_.loop, options_.joins_frames};
  std::size_t index_ = 0;
  BusyTimer progress_;
  std::optional<SpectraFile> file_;  // Only one file is open at a time.
  bool describes_frames_ = false;
  std::vector<std::uint64_t>
      frames_at_start_;                       // Each file's count of frames when it was inspected.
  const InputFile* pipe_ = nullptr;           // A pipe is the only file, so it stays open.
  std::optional<std::uint64_t> frames_held_;  // The frames in all files; unknown for a pipe.
  std::optional<std::string> warning_;
  std::uint64_t frames_read_ = 0;
  std::uint64_t leftover_ = 0;
  bool ended_ = false;
  std::ifstream table_;  // The open file's NAME.csv, if it has one.
  std::optional<Origin> last_origin_;
  bool left_samples_over_ = false;
  std::uint64_t gaps_ = 0;
};

}  // namespace spectrad
