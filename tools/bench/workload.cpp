#include "tools/bench/workload.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "common/base/errors.hpp"
#include "pipeline/accuracy.hpp"

namespace spectrad::bench {

Workload plain_workload(const FrameShape& frame) {
  const Layout layout = Layout::plain(frame);
  Tuning tuning;
  tuning.window = make_window(WindowKind::hann, frame.samples);
  return {layout, std::make_shared<const Tables>(layout, tuning)};
}

Workload imaging_workload(const FrameShape& frame) {
  const int samples = frame.samples;
  const double last = samples - 1;
  const Layout layout{frame, samples, {OutputShape{0, samples / 2}}};
  Tuning tuning;
  tuning.background = Background::curve;
  tuning.background_curve = polynomial_curve({30000, 4000, -2000}, samples);
  tuning.interpolation = Interpolation::cubic;
  tuning.positions = polynomial_curve({0, 0.9 * last, 0.1 * last}, samples);
  tuning.window = make_window(WindowKind::hann, samples);
  tuning.phase = polynomial_curve({0, -40, 30, 10}, samples);
  tuning.outputs[0].scale = Scale::db;
  return {layout, std::make_shared<const Tables>(layout, tuning)};
}

std::vector<std::uint16_t> random_frames(const FrameShape& frame) {
  std::vector<std::uint16_t> samples(kFrames * frame.bytes() / sizeof(std::uint16_t));
  std::generate(samples.begin(), samples.end(), std::minstd_rand());
  return samples;
}

double quantile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  return values[std::lround(fraction * static_cast<double>(values.size() - 1))];
}

double checked_error(const char* name, const float* result, const std::vector<float>& expected) {
  const double error = relative_error(result, expected);
  if (!(error < 1e-5)) throw fault("{} gave a wrong result: its error is {:g}", name, error);
  return error;
}

}  // namespace spectrad::bench
