#pragma once

#include <vector>

#include "pipeline/cpu/fftw.hpp"
#include "pipeline/layout.hpp"
#include "pipeline/line_steps.hpp"
#include "pipeline/output.hpp"

namespace spectrad::cpu {

/// Takes one line at a time through every step, so that it never leaves the core's cache.
class LineWorker {
 public:
  explicit LineWorker(const Layout& layout);

  /// Lines `first` to `end` of a frame.
  void process(const Steps& steps, InputView input, const Outputs& outputs, int first, int end);

 private:
  void run_steps(const Steps& steps, InputView input, const Outputs& outputs, int line);
  float* decode_line(const Steps& steps, InputView input, int line);
  const float* resample(const Steps& steps, float* values);
  template <class Put>
  void weigh_tap(const Steps& steps, const float* values, std::ptrdiff_t tap, Put put);
  void apply_window(const Steps& steps, const float* values);
  const Complex* lay_out_mirrors(int half);
  void find_real_magnitudes(const Steps& steps);
  void find_complex_magnitudes(const Outputs& outputs);
  void store_magnitudes(const Steps& steps, const Output& output, int line);
  void split_real_spectrum(const Steps& steps);
  void mirror_lower_half(const Steps& steps);
  void store_bins(const Steps& steps, const Output& output, int line) const;

  Array<float> decoded_;  // with a margin at each end for the interpolation's outer taps
  Array<float> resampled_;
  Array<Complex> real_line_;  // two samples in each
  Array<Complex> complex_line_;
  Array<Complex> spectrum_;
  Array<Complex> mirror_;
  Array<float> magnitudes_;
  Array<float> decibels_;
  std::vector<Complex> twiddles_;
  Plan half_plan_;
  Plan full_plan_;
};

}  // namespace spectrad::cpu
