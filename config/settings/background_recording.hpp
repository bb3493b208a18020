// Takes a background as the mean line of frames.
#pragma once

#include <string>
#include <vector>

#include "pipeline/frame_shape.hpp"
#include "pipeline/keys/setting.hpp"
#include "pipeline/steps/curve.hpp"

namespace spectrad::config {

/// Averages the kept lines of any number of frames, as a background.
class MeanLine {
 public:
  explicit MeanLine(const FrameShape& frame);

  void add(std::byte* spectra);
  std::uint64_t frames() const { return frames_; }

  /// Returns the mean of each kept value, for one kept channel after another. If one is not finite,
  /// the Error begins with `source`.
  Curve curve(const std::string& source) const;

 private:
  FrameShape frame_;
  std::vector<float> values_;
  Curve sums_;
  std::uint64_t frames_ = 0;
};

/// The setting names a recording of such frames. Returns the mean of each kept value, for one kept
/// channel after another.
Curve read_mean_of_recording(const Setting& setting, const FrameShape& source);

}  // namespace spectrad::config
