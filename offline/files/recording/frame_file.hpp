#pragma once

#include <memory>
#include <optional>

#include "common/transport/frame_writer.hpp"
#include "offline/files/npy.hpp"
#include "offline/files/recording/page_scale.hpp"

namespace spectrad {

/// A file of frames that is valid at every moment. It counts a frame only once that is whole, and
/// a failed write is truncated to the last whole frame. Its errors leave the path to the caller.
class FrameFile {
 public:
  virtual ~FrameFile() = default;

  virtual int fd() const = 0;

  virtual bool has_room_for(const FrameHeader& /*header*/) const { return true; }

  virtual void write(const FrameHeader& header, const std::byte* payload,
                     const WriteLimits& limits) = 0;

  /// Writes a frame over the one that `newer_frames` have followed. Returns false if the file does
  /// not have that one, or is no stack.
  virtual bool replace(std::size_t /*newer_frames*/, const FrameHeader& /*header*/,
                       const std::byte* /*payload*/) {
    return false;
  }
};

/// Makes a stream of frames, or with a `frame` a .npy array of such frames.
std::unique_ptr<FrameFile> make_framed_file(Descriptor file, Framing framing,
                                            std::optional<NpyArray> frame);

/// The offsets of classic TIFF have 32 bits.
inline constexpr std::uint64_t kMaxTiffBytes = (std::uint64_t{1} << 32) - 1;

/// A page for each result. Depth runs downward, or in an en-face picture the places.
std::unique_ptr<FrameFile> make_tiff_stack(Descriptor file, std::uint64_t max_bytes,
                                           PageScale scale);

}  // namespace spectrad
