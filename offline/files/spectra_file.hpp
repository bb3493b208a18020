#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/wait.hpp"
#include "common/transport/frame_parser.hpp"
#include "offline/files/file_form.hpp"
#include "offline/files/spectra_bytes.hpp"
#include "pipeline/frame_shape.hpp"

namespace spectrad {

/// Reads the frames of an array, of a file in any framing, of a pipe, or of files that are joined
/// into one run of bytes.
class SpectraFile {
 public:
  /// See FileForm for how the first file is read, and InputFile for `progress`. Throws an Error if
  /// a file cannot be read, or plainly holds something else. They may be too short for a frame.
  SpectraFile(std::vector<std::string> paths, const FrameShape& frame,
              std::optional<Framing> framing, std::uint64_t offset, ArrayChoice choice,
              BusyTimer* progress);
  SpectraFile(const std::string& path, const FrameShape& frame, Framing framing,
              std::uint64_t offset)
      : SpectraFile({path}, frame, framing, offset, {}, nullptr) {}
  SpectraFile(const SpectraFile&) = delete;
  SpectraFile& operator=(const SpectraFile&) = delete;

  const FileForm& form() const { return form_; }
  const InputFile& input() const { return part_->input(); }
  bool is_pipe() const { return !input().size(); }
  /// Whether the file is an array with an axis of lines.
  bool has_lines() const { return part_->has_lines(); }
  /// Whether nothing in or beside the file says how large a line or a frame is.
  bool is_bare() const {
    return form_.framing == Framing::raw && !form_.is_array && !form_.recorded;
  }
  /// Whether the file's frames carry their own sequence numbers.
  bool is_native() const { return form_.framing == Framing::native; }
  /// The format that the first frame's native header names, if any.
  SampleFormat named_format() const { return named_format_; }

  /// Both counts follow from a regular file's size and its first header.
  std::uint64_t whole_frames() const;
  std::uint64_t remainder_bytes() const;

  /// Says that the file is no whole number of frames, and unless `is_shape_sure`, which settings
  /// would make it one. `key_prefix` is what the user types before `offset` and `frames`.
  std::string explain_size(const char* key_prefix, bool is_shape_sure) const;

  /// Returns the first bytes of a regular file, whatever the offset.
  std::string peek_start(std::size_t bytes) const { return input().peek(0, bytes); }

  /// Returns nothing at the end, or once `stop` is raised. Throws an Error if a regular file ends
  /// sooner than it did when it was opened.
  std::optional<FrameHeader> read(std::byte* payload, const Wakeup& stop);

  /// Goes back to the first frame of a regular file, which need no longer have its name.
  void rewind();

  std::uint64_t frames_read() const { return frames_read_; }
  bool ended() const { return ended_; }
  /// The bytes after the last whole frame, which are known once the file has ended.
  std::uint64_t leftover_bytes() const { return parser_.partial_bytes(); }

 private:
  void open_part(std::size_t index);
  void inspect_first_header();
  std::uint64_t held_bytes() const;
  std::size_t read_some(FrameParser::Space space);

  std::vector<std::string> paths_;
  FrameShape frame_;
  FileForm form_;
  std::uint64_t offset_;
  ArrayChoice choice_;
  BusyTimer* progress_;
  std::uint64_t start_;                   // Where the first frame is in the run of bytes.
  std::vector<std::uint64_t> bounds_{0};  // Where each file begins in the run, and the last ends.
  std::unique_ptr<SpectraBytes> part_;    // Only one file is open at a time.
  std::size_t index_ = 0;
  FrameParser parser_;
  SampleFormat named_format_ = SampleFormat::unknown;
  std::uint64_t header_bytes_ = 0;
  std::uint64_t frames_per_header_ = 1;
  std::uint64_t position_ = 0;  // Counted from the first frame.
  std::uint64_t frames_read_ = 0;
  bool ended_ = false;
};

}  // namespace spectrad
