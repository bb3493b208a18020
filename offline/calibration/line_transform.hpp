// Transforms single lines, and judges how sharp their peaks are.
#pragma once

#include <complex>
#include <memory>
#include <vector>

#include "offline/calibration/line_set.hpp"
#include "pipeline/engine.hpp"
#include "pipeline/steps/window.hpp"

namespace spectrad {

/// Holds one frame in an engine, to run it under one Tuning after another.
class LineTransform {
 public:
  LineTransform(Layout layout, const void* frame);

  int lines() const { return layout_.frame.lines; }

  /// Replaces the frame.
  void load(const void* frame);

  /// Returns the first output, which lasts until the next run.
  const float* run(const Tuning& tuning);

 private:
  Layout layout_;
  std::unique_ptr<Engine> engine_;
  Buffer input_;
  Buffer output_;
};

/// Describes the lines as a frame that has `resampled` samples at the window, and no padding.
Layout layout_of(const LineSet& lines, int resampled, const OutputShape& output);

/// Keeps the steps up to the FFT, for one plain output. Lines from all over a recording are no
/// frame: they have no reference lines, and removing their fixed pattern would also remove a still
/// sample.
Tuning up_to_fft(Tuning tuning, Scale scale = Scale::linear);

using ComplexLine = std::vector<std::complex<float>>;

/// Takes one line at a time through an engine, and gives every complex bin.
class LineFft {
 public:
  /// Only the resampling, the window and the dispersion of `tuning` are used.
  LineFft(int samples, const Tuning& tuning, int fft_size);
  LineFft(int samples, WindowKind window);

  ComplexLine forward(const ComplexLine& line);
  ComplexLine forward(const Curve& line) { return forward(ComplexLine(line.begin(), line.end())); }

  /// Undoes a transform that has no window.
  ComplexLine inverse(ComplexLine bins);

 private:
  int fft_size_;
  Tuning tuning_;
  LineTransform transform_;
};

/// Measures how few bins hold each line's energy, as the sum of the squares of each bin's share. A
/// single bin gives 1, however bright it is.
std::vector<double> sharpness_of_lines(const float* magnitudes, int lines, int bins);

/// Judges some depths of the picture that lines give, under one Tuning against another.
class SharpnessMeter {
 public:
  /// The meter takes any Tuning whose window is as long as that of `model`.
  SharpnessMeter(const Channels& channels, const Tuning& model, const DepthRange& depths);

  /// The mean sharpness of the lines of all channels.
  double sharpness(const Tuning& tuning);

  /// The bins that are judged, in dB.
  std::vector<float> decibels(const Tuning& tuning);

 private:
  /// Returns the bins of one channel's lines after another's, each under its own background.
  std::vector<float> run(const Tuning& tuning, Scale scale);

  int samples_;
  int bins_;
  std::vector<LineTransform> transforms_;
};

}  // namespace spectrad
