#pragma once

#include <optional>

#include "offline/calibration/fringes.hpp"
#include "offline/calibration/removed_peaks.hpp"
#include "offline/pictures/picture.hpp"

namespace spectrad {

inline constexpr int kMinCalibrationSamples = 64;

struct Calibration {
  std::vector<Curve> backgrounds;  ///< One for each channel, or none if the settings' stays.
  std::vector<RemovedPeak> removed_peaks;
  std::optional<Dispersion> dispersion;  ///< Empty if the settings' dispersion is as good.
  /// The settings' background stays because a new one would remove a peak that it leaves.
  bool spares_peak = false;
  Levels levels{};

  int channel = 0;  ///< The one with the sharpest sample, which gave the dispersion and the depths.
  DepthRange depths;                          ///< The depths that were judged.
  std::vector<DepthRange> fixed_reflections;  ///< The depths that were blanked.
  int checked_lines = 0;                      ///< The lines on which the dispersion was checked.
  double gain = 0;  ///< The factor by which the best dispersion made the sample sharper on them.
  double gain_error = 0;         ///< The gain's standard error.
  double focused_sharpness = 0;  ///< Of the sample alone, on those lines.
  double sharpness_before = 0;   ///< The sharpness of the judged depths under the settings.
  double sharpness_after = 0;
  bool background_is_smoothed = false;  ///< The plain mean holds too much of the sample.
};

/// Finds background, dispersion and levels that improve on `tuning`, whose resampling and window
/// stay. It chooses the depths if none are given. Returns nothing if the lines show no sample.
std::optional<Calibration> calibrate_lines(const Channels& channels, const Tuning& tuning,
                                           const std::optional<DepthRange>& depths,
                                           const OnProgress& on_progress);

}  // namespace spectrad
