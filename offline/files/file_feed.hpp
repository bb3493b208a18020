#pragma once

#include <string>
#include <vector>

#include "common/io/frame_feed.hpp"
#include "offline/files/pass_numbering.hpp"
#include "offline/files/spectra_file.hpp"

namespace spectrad {

/// Reads spectra from a file in any framing or .npy, from the files that a pattern matches, or from
/// a pipe. No frame spans two files.
class FileFeed final : public FrameFeed {
 public:
  struct Options {
    Framing framing = Framing::raw;  ///< A name that ends in .npy overrides it.
    std::uint64_t offset = 0;        ///< It applies to each file.
    bool loop = false;
    ScanShape scan{};          ///< A loop keeps its places apart.
    std::uint64_t frames = 0;  ///< The feed ends after so many, unless it is 0.
    /// What the user types before `offset` and `frames`, for the advice in warning().
    const char* key_prefix = "source.";
  };

  /// Throws an Error if a file cannot be read, or plainly does not hold such frames.
  FileFeed(const std::string& pattern, const FrameShape& frame, const Options& options);

  std::optional<FrameHeader> read(std::byte* payload, const Wakeup& stop) override;
  std::optional<std::uint64_t> total_frames() const override;
  std::uint64_t leftover_bytes() const override { return leftover_; }
  Seconds blocked_for() override { return progress_.busy_for(); }

  /// The format that the first native header names, if any.
  SampleFormat named_format() const { return named_format_; }

  /// Says if the first file is a container that is read as bare samples. Otherwise, if a file that
  /// will be read to its end is no whole number of frames, it suggests settings that would fit.
  const std::optional<std::string>& warning() const { return warning_; }

 private:
  void open(std::size_t index);
  void inspect_files();
  bool go_to_next_file();

  std::vector<std::string> paths_;
  FrameShape frame_;
  Options options_;
  PassNumbering numbering_{options_.scan, options_.loop};
  std::size_t index_ = 0;
  BusyTimer progress_;
  std::optional<SpectraFile> file_;           // Only one is open at a time.
  std::optional<std::uint64_t> frames_held_;  // A pipe does not tell.
  SampleFormat named_format_ = SampleFormat::unknown;
  std::optional<std::string> warning_;
  std::uint64_t frames_read_ = 0;
  std::uint64_t frames_before_pass_ = 0;
  std::uint64_t leftover_ = 0;
  bool ended_ = false;
};

}  // namespace spectrad
