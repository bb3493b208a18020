#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "common/wire/octproz.hpp"

namespace spectrad {

/// Finds the frames in a byte stream without copying them: it says where the next bytes belong,
/// the caller reads some there and reports how many. Sockets and files, blocking or not, share it.
class FrameParser {
 public:
  struct Space {
    void* data;
    std::size_t size;
  };

  /// Any framing but native needs `expected`.
  FrameParser(Framing framing, std::optional<Extents> expected);

  /// True once the header is behind us, so that header().payload_bytes holds.
  bool in_payload() const { return position_ >= payload_start(); }

  /// Where the next bytes go. `payload` is this frame's buffer, and is used only in_payload().
  Space space(std::byte* payload);

  /// Accounts for bytes read into space(). True when they complete a frame; the next call then
  /// begins another. Throws an Error as soon as a header is seen to be malformed.
  bool advance(std::size_t bytes);

  /// How much of an unfinished frame has come, header included.
  std::size_t partial_bytes() const { return position_; }

  /// Only native framing sets more than its extents, and OCTproZ's stamp as source_ns.
  const FrameHeader& header() const { return header_; }

 private:
  std::size_t payload_start() const;

  Framing framing_;
  std::optional<Extents> expected_;
  FrameHeader header_;
  OctprozHeader octproz_;
  std::uint64_t frames_left_ = 0;  // behind the last octproz header, after this one
  bool has_header_;                // this frame
  bool is_first_ = true;
  std::size_t position_ = 0;
  std::array<std::byte, 256> skipped_{};  // header bytes from a later version
};

}  // namespace spectrad
