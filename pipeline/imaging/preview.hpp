// A frame cut down to what a screen can show and a slow link can carry.
#pragma once

#include <cstdint>
#include <vector>

#include "pipeline/imaging/picture.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// At most 512 x 512. It keeps every line_step-th line, and the highest of each bin_step bins, so
/// that no peak is lost.
struct Preview {
  int lines;
  int bins;
  int line_step;
  int bin_step;
  Levels levels;                     ///< The dB values of the counts 0 and 255.
  std::vector<std::uint8_t> counts;  ///< Line after line.
};

Preview make_preview(const FrameHeader& header, const std::byte* payload);

/// One line of spectra, as the least and the most of each `step` samples. Of I/Q, it is I.
struct RawLine {
  int line;  ///< The one that clips most; with no clipping, the middle one.
  int step;
  std::vector<float> least;
  std::vector<float> most;
  std::size_t clipped = 0;  ///< Samples of the whole frame.
  int limit = 0;            ///< The code at which they clip.
};

RawLine pick_raw_line(const FrameShape& shape, const std::byte* spectra);

}  // namespace spectrad
