#pragma once

#include <array>
#include <optional>

#include "pipeline/engine.hpp"

namespace spectrad {

/// Fills in what all results of an output have in common.
void describe_shape(const Layout& layout, int output, FrameHeader& header);

/// Fills in what a frame's header says of its run: the engine, its times, and the place in the
/// scan.
void describe_run(const Engine& engine, const EngineTimes& times, const FramePlan& plan,
                  FrameHeader& header);

/// Fills in a header of spectra. They carry the FFT size and the default output's range too.
void describe_spectra(const Layout& layout, const Tables& tables, FrameHeader& header);

/// Makes the results' headers. Each is that of the last frame that went into the result, which for
/// an en-face picture or a short place may be an earlier one than the frame that brings it out.
class ResultHeaders {
 public:
  /// Call it for every frame and output, in the frames' order. It gives nothing if no result is
  /// due.
  std::optional<FrameHeader> next(const Layout& layout, const Tables& tables, const FramePlan& plan,
                                  int output, const FrameHeader& frame);

 private:
  std::array<FrameHeader, kMaxOutputs> last_in_place_;
  std::array<FrameHeader, kMaxOutputs> last_in_picture_;
};

}  // namespace spectrad
