// Finds resampling and dispersion from a mirror at several depths, and checks them on its peaks.
#pragma once

#include "offline/calibration/line_set.hpp"
#include "offline/calibration/mirror_fit.hpp"
#include "offline/calibration/mirror_peaks.hpp"
#include "offline/calibration/removed_peaks.hpp"

namespace spectrad {

/// A dispersion as the settings give it.
struct MirrorDispersion {
  double a2 = 0;
  double a3 = 0;
  std::vector<double> polynomial;  ///< Used instead where two orders are too few.

  MirrorDispersion negated() const;
  Curve phase(int samples) const;
};

struct MirrorCalibration {
  /// For each channel, the settings' curve, or else what its lines have in common.
  std::vector<Curve> backgrounds;
  std::vector<RemovedPeak> removed_peaks;
  std::vector<double> positions;  ///< The coefficients of pipeline.resample.polynomial.
  MirrorDispersion dispersion;
  /// The mirror was on both sides, and the dispersion gains too little to risk its wrong sign.
  bool omits_dispersion = false;
  MirrorSides sides = MirrorSides::one;
  bool guessed_sides = false;  ///< See MirrorFit::guessed_sides.

  DepthRange judged;
  std::vector<MirrorDepth> depths;
  bool is_gain = false;  ///< Whether this beats the present settings.
};

/// `tuning` gives the background and the window, and is what the answer has to beat. Throws an
/// Error that names the cause if the lines cannot give an answer. The channels' lines are fitted
/// together.
MirrorCalibration calibrate_mirror_lines(const Channels& channels, const Tuning& tuning,
                                         const std::optional<DepthRange>& range, MirrorSides sides);

}  // namespace spectrad
