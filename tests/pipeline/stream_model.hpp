// Segments, the second FFT and all that combines their rows, in float64. It keeps every frame, and
// shares no code with the planner or the engines.
#pragma once

#include "pipeline/scan/planner.hpp"
#include "tests/pipeline/reference.hpp"

namespace spectrad::test {

struct StreamFrame {
  FrameIdentity identity;
  Spectra spectra;
  /// By channel. A segment that is not there has no bins.
  std::vector<std::vector<Line>> transforms{};
};

/// Fills in the transforms of the last frame, from it and from those that came before it.
void transform_last(std::vector<StreamFrame>& frames, const Layout& layout, const Tuning& tuning);

/// An output's linear values from these frames, before any projection, for one channel's rows after
/// another's. For an angle it gives the quantity whose angle that is.
std::vector<Line> combine_frames(const std::vector<const StreamFrame*>& frames,
                                 const Layout& layout, const Tuning& tuning, int output);

}  // namespace spectrad::test
