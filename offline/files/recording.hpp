#pragma once

#include <optional>

#include "common/io/frame_writer.hpp"
#include "common/wire/npy.hpp"
#include "offline/files/new_file.hpp"

namespace spectrad {

/// Writes a file of frames that is valid at every moment. A .npy header counts a frame only once it
/// is whole, and a failed write is truncated to the last whole frame.
class Recording final : public FrameWriter {
 public:
  /// A path that ends in .npy gets an array of frames like `frame`; any other gets `framing`.
  Recording(const std::string& path, const Overwrite& overwrite, Framing framing, NpyArray frame);

  void write(const FrameHeader& header, const std::byte* payload,
             const WriteLimits& limits) override;

 private:
  void write_npy_header();

  std::string path_;
  std::optional<NpyArray> array_;  // Its first axis counts the frames.
  off_t whole_bytes_ = 0;
};

}  // namespace spectrad
