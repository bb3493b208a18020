// Reads the curve files and the recordings that the steps' settings name.
#pragma once

#include "pipeline/steps/curve_keys.hpp"

namespace spectrad::config {

class CurveFilesOnDisk final : public CurveFiles {
 public:
  NamedCurve resampled_curve(const Setting& setting, const LineSamples& line,
                             const std::string& hint) const override;
  NamedCurve pixel_curve(const Setting& setting, const LineSamples& line) const override;
  Curve background_in_file(const Setting& setting, const FrameShape& frame) const override;
  Curve mean_of_recording(const Setting& setting, const FrameShape& frame) const override;
  NamedCurve sample_or_bin_curve(const Setting& setting, int samples, int bins) const override;
  std::string text_of(const Setting& setting, std::size_t limit) const override;
};

}  // namespace spectrad::config
