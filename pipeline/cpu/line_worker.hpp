#pragma once

#include <vector>

#include "pipeline/cpu/fftw.hpp"
#include "pipeline/layout.hpp"

namespace spectrad::cpu {

/// Takes one line at a time through every step, so that it never leaves the core's cache.
class LineWorker {
 public:
  explicit LineWorker(const Layout& layout);

  /// Lines `first` to `end` of a frame.
  void process(const Steps& steps, const std::byte* input, int first, int end, std::byte* output);

 private:
  void run_steps(const Steps& steps, const std::byte* input, int line, std::byte* output);
  float* decode_line(const Steps& steps, const std::byte* input, int line);
  const float* resample(const Steps& steps, float* values);
  void apply_window(const Steps& steps, const float* values);
  void find_real_magnitudes(const Steps& steps);
  void find_complex_magnitudes(const Steps& steps);
  void store(const Steps& steps, int line, std::byte* output);

  Array<float> decoded_;  // with a margin at each end for the interpolation's outer taps
  Array<float> resampled_;
  Array<Complex> real_line_;  // two samples in each
  Array<Complex> complex_line_;
  Array<Complex> spectrum_;
  Array<Complex> mirror_;
  Array<float> levels_;
  std::vector<Complex> twiddles_;
  Plan half_plan_;
  Plan full_plan_;
};

}  // namespace spectrad::cpu
