#pragma once

#include "pipeline/imaging/dispersion_search.hpp"
#include "pipeline/imaging/picture.hpp"

namespace spectrad {

inline constexpr int kMinCalibrationSamples = 64;

struct Calibration {
  Curve background;
  Dispersion dispersion;
  Levels levels{};

  double sharpness_before = 0;
  double sharpness_after = 0;
  int saturated_lines = 0;    ///< The number of lines left out for clipping.
  bool still_sample = false;  ///< The mean held the signal too, so the background is smoothed.
  bool only_noise = false;    ///< Nothing came into focus.
};

/// Finds background, dispersion and levels. The resampling and the window are taken from `tuning`.
Calibration calibrate_lines(const LineSet& lines, Tuning tuning, const OnProgress& on_progress);

}  // namespace spectrad
