// What one frame adds to each output, worked out on the host from its number.
#pragma once

#include <array>
#include <cstdint>

#include "pipeline/layout.hpp"

namespace spectrad {

/// The default is a frame that makes a whole result by itself.
struct OutputPlan {
  bool takes_frame = true;  ///< If not, the frame is left out of this output.
  int repeat = 0;           ///< The frames that its place has taken before it.
  bool ends_place = true;

  // The members below act on an en-face picture, in this order.
  bool flushes_picture = false;  ///< The picture of an earlier volume is this frame's result.
  bool starts_picture = true;    ///< The picture is cleared.
  int place = 0;                 ///< The row that this place fills.
  bool ends_picture = true;      ///< The picture of this frame's own volume is its result.

  /// An earlier place that lacks its last frames, but has enough. It ends before all of the above.
  struct ShortPlace {
    int repeats = 0;  ///< It is 0 if there is no such place.
    int place = 0;
    bool starts_picture = false;
  } flushed{};

  static constexpr OutputPlan nothing() { return {false, 0, false, false, false, 0, false}; }
};

struct FramePlan {
  /// As a header gives them.
  std::uint64_t volume = 0;
  std::uint32_t place = 0;
  bool reversed = false;  ///< The scanner ran backwards.
  std::array<OutputPlan, kMaxOutputs> outputs{};
  bool has_frame = true;  ///< If not, the run only brings out what is still open.
  int absent_rows = 0;    ///< So many of the first segments reach back over a gap in the stream.

  bool gives_result(const Layout& layout, int output) const {
    const OutputPlan& plan = outputs[output];
    return layout.has_picture(output) ? plan.flushes_picture || plan.ends_picture
                                      : plan.ends_place || plan.flushed.repeats > 0;
  }
};

}  // namespace spectrad
