#pragma once

#include <string>

#include "common/io/frame_feed.hpp"
#include "common/wire/frame_parser.hpp"
#include "offline/files/loop_numbering.hpp"

namespace spectrad {

/// Reads spectra from a file in any framing or .npy, or from a pipe.
class FileFeed final : public FrameFeed {
 public:
  struct Options {
    Framing framing = Framing::raw;  ///< A name that ends in .npy overrides it.
    std::uint64_t offset = 0;
    bool loop = false;
    ScanShape scan{};  ///< A loop keeps its places apart.
  };

  /// Throws an Error if the file cannot be read, or plainly does not hold such frames.
  FileFeed(std::string path, const FrameShape& frame, const Options& options);

  std::optional<FrameHeader> read(std::byte* payload, const Wakeup& stop) override;
  std::optional<std::uint64_t> total_frames() const override;
  std::uint64_t leftover_bytes() const override { return leftover_; }

 private:
  void inspect(const FrameShape& frame);
  void inspect_npy(const FrameShape& frame);
  std::string peek(std::size_t bytes) const;
  std::size_t read_some(FrameParser::Space space);

  std::string path_;
  Options options_;
  LoopNumbering loop_numbering_{options_.scan};
  Extents extents_;
  FrameParser parser_;
  Descriptor file_;
  std::optional<std::uint64_t> size_;  // A pipe has none.
  std::uint64_t start_ = 0;            // The offset of the first frame.
  std::uint64_t end_ = UINT64_MAX;     // The offset at which a .npy file's array ends.
  std::uint64_t position_ = 0;
  std::uint64_t frames_read_ = 0;
  std::uint64_t leftover_ = 0;
};

}  // namespace spectrad
