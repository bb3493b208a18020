// A file of spectra, or its side files, give the keys of `frame` that the settings leave out.
#pragma once

#include <optional>
#include <string>

#include "config/settings/settings.hpp"
#include "offline/files/arrays/array_frames.hpp"
#include "pipeline/keys/setting.hpp"

namespace spectrad::config {

struct NamedArray {
  std::string path;
  ArrayInfo info;
  ArrayChoice choice;
};

/// The first file of a command's `spectra`, or else of the source.
struct FirstFile {
  /// Fills in the keys that need no others: all that side files give, and an array's channels.
  static FirstFile inspect(const Setting& root, const std::optional<SpectraPath>& spectra);

  std::optional<NamedArray> array{};
  /// Why an array file that exists gave nothing. That alone is no bad setting: a client needs no
  /// file, and whatever opens one says what is wrong.
  std::optional<std::string> problem{};
};

/// Changes what is left out, in `frame` and in the settings in effect. `frame` must have all else
/// that decides its size.
void take_frame_from(const NamedArray& file, const LeftOut& left_out, const Setting& section,
                     FrameShape& frame);

/// Reads the keys `dataset` and `axes` of a section.
ArrayChoice read_array_choice(const Setting& section);

}  // namespace spectrad::config
