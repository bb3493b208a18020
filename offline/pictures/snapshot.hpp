// Chooses how a result of any kind is drawn.
#pragma once

#include "offline/files/axis.hpp"
#include "offline/pictures/picture.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

struct Snapshot {
  GreyImage image;
  std::string legend;  ///< How to read the picture, such as "40 to 95 dB".
};

/// Draws a pixel for each value. A cross-section has depth downward, an en-face picture has places
/// downward, and a single row becomes a trace. The frame must not be one of spectra.
Snapshot make_snapshot(const FrameHeader& header, const std::byte* payload);

/// Draws a result of this output. With a sample rate or a second FFT it is a chart with labelled
/// axes, and otherwise as above.
Snapshot make_snapshot(const FrameHeader& header, const std::byte* payload, const Layout& layout,
                       int output, const Axis& axis);

}  // namespace spectrad
