// What is done to a line, up to and including its FFT.
#pragma once

#include "pipeline/complex.hpp"
#include "pipeline/samples.hpp"
#include "pipeline/steps/background.hpp"
#include "pipeline/steps/interpolation.hpp"

namespace spectrad {

/// A flat description of the work on one channel's kept samples, cheap to pass to a kernel by
/// value. It owns nothing.
struct Steps {
  int lines;        ///< Or the segments of a frame.
  int absent_rows;  ///< So many of the first segments are not there. The engine fills it in.
  int samples;
  int taps;             ///< A segment has so many parts of `samples` each.
  int resampled;        ///< The samples that meet the window.
  int components;       ///< 2 for I/Q input, else 1.
  SampleFormat format;  ///< is_common() holds for it.
  int shift;

  Background background;
  Interpolation interpolation;
  bool dispersed;  ///< Whether the phasors have a phase: of dispersion, or of a ramp.
  bool complex;    ///< I/Q input, dispersion or an odd size. Otherwise see split_bins().
  bool mirrored;   ///< The line is real but for a ramp, so its upper half is made from its lower.
  int fft_size;

  /// One for each value, and all zeros where there is none. For frame_mean, the engine fills in its
  /// own.
  const float* background_curve;
  // These tables are padded with zeros to fft_size. The last two have such a part for each tap.
  const Position* positions;
  const float* halved_window;  ///< Halving it here saves split_bins() a multiplication.
  const Complex* phasors;      ///< window x exp(-i phase)
};

}  // namespace spectrad
