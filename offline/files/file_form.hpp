// What a file's name and our own side files say of how to read it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/base/busy_timer.hpp"
#include "offline/files/npy.hpp"
#include "pipeline/frame_shape.hpp"

namespace spectrad {

/// What a recording's NAME.json says of its bytes.
struct RecordedLayout {
  /// Reads only the start of the side file. Returns nothing if there is none, or if that is damaged
  /// or somebody else's. See InputFile for `progress`.
  static std::optional<RecordedLayout> of(const std::string& recording, BusyTimer* progress);

  /// Says how such frames differ from the recorded ones, if they do.
  std::optional<std::string> contradicts(const FrameShape& frame) const;

  std::string container;  ///< As RecordingFormat::name() gives it.
  Extents extents;
  NpyArray array;      ///< One frame.
  bool holds_spectra;  ///< Or else results.
  std::string format;  ///< Empty if the recorder did not know.
};

/// The keys of `frame` under which a daemon made a recording, as text. A client's has none.
std::map<std::string, std::string> recorded_frame_keys(const std::string& recording);

struct FileForm {
  /// With no `framing`, that is the side file's or else raw. With an offset, a frame's header or
  /// another framing, any file but a .npy is bytes.
  static FileForm of(const std::string& path, std::optional<Framing> framing, std::uint64_t offset,
                     bool has_frame_header, BusyTimer* progress = nullptr);

  bool is_array = false;
  Framing framing = Framing::raw;
  std::optional<RecordedLayout> recorded{};  ///< Only if it is of bytes in this framing.
};

}  // namespace spectrad
