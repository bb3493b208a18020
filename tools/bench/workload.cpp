#include "tools/bench/workload.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "common/base/errors.hpp"
#include "pipeline/accuracy.hpp"
#include "pipeline/steps/window.hpp"

namespace spectrad::bench {

namespace {

Layout imaging_layout(const FrameShape& frame) {
  return {frame, frame.samples, {OutputShape{0, frame.samples / 2}}};
}

Tuning plain_tuning(int samples) {
  Tuning tuning;
  tuning.window = make_window(WindowKind::hann, samples);
  return tuning;
}

Tuning imaging_tuning(int samples) {
  const double last = samples - 1;
  Tuning tuning = plain_tuning(samples);
  tuning.background = Background::curve;
  tuning.background_curve = polynomial_curve({30000, 4000, -2000}, samples);
  tuning.interpolation = Interpolation::cubic;
  tuning.positions = polynomial_curve({0, 0.9 * last, 0.1 * last}, samples);
  tuning.phase = polynomial_curve({0, -40, 30, 10}, samples);
  tuning.outputs[0].scale = Scale::db;
  return tuning;
}

}  // namespace

std::uint64_t Workload::bytes() const {
  std::uint64_t bytes = layout.frame.bytes() * layout.frame.kept_channels() / layout.frame.channels;
  for (int i = 0; i < layout.output_count(); ++i)
    bytes += layout.result_bytes(i) / layout.frames_in_result(i);
  return bytes;
}

Workload make_workload(const Layout& layout, const Tuning& tuning) {
  return {layout,
          std::make_shared<const Tables>(layout, tuning),
          {tuning.window.begin(), tuning.window.end()}};
}

Workload plain_workload(const FrameShape& frame) {
  return make_workload(Layout::plain(frame), plain_tuning(frame.samples));
}

Workload small_result_workload(const FrameShape& frame) {
  Tuning tuning = plain_tuning(frame.samples);
  tuning.outputs[0] = {Scale::db, {80, 130}};
  return make_workload({frame, frame.samples, {{0, frame.samples / 2, ValueType::u8}}}, tuning);
}

Workload frame_mean_workload(const FrameShape& frame) {
  Tuning tuning = plain_tuning(frame.samples);
  tuning.background = Background::frame_mean;
  return make_workload(Layout::plain(frame), tuning);
}

Workload line_footer_workload(FrameShape frame) {
  frame.line_footer = 16;
  return plain_workload(frame);
}

Workload one_channel_workload(FrameShape frame) {
  frame.channels = 2;
  frame.interleave = Interleave::lines;
  frame.channel = 1;
  return plain_workload(frame);
}

Workload alternating_channel_workload(FrameShape frame) {
  frame.channels = 2;
  frame.channel = 1;
  return plain_workload(frame);
}

Workload imaging_workload(const FrameShape& frame) {
  return make_workload(imaging_layout(frame), imaging_tuning(frame.samples));
}

Workload half_precision_workload(const FrameShape& frame) {
  Layout layout = imaging_layout(frame);
  layout.half_precision = true;
  return make_workload(layout, imaging_tuning(frame.samples));
}

Workload preview_workload(const FrameShape& frame) {
  Layout layout = imaging_layout(frame);
  layout.outputs.push_back({0, frame.samples / 2, ValueType::u8});
  Tuning tuning = imaging_tuning(frame.samples);
  tuning.outputs.push_back({Scale::db, {80, 130}});
  return make_workload(layout, tuning);
}

Workload en_face_workload(const FrameShape& frame, Angiogram kind) {
  Layout layout = imaging_layout(frame);
  layout.scan.max_shift = kind.registers ? 8 : 0;
  layout.scan.repeats = 4;
  layout.scan.places = kFrames / layout.scan.repeats;
  layout.outputs[0].repeats = Repeats::decorrelation;
  layout.outputs[0].projection = Projection::mean;
  Tuning tuning = kind.is_imaging ? imaging_tuning(frame.samples) : plain_tuning(frame.samples);
  tuning.outputs[0].scale = Scale::linear;
  if (kind.has_slab) {
    // Random samples reach this level in about one bin of fifty. No slab is ever empty.
    tuning.outputs[0].surface = 20 * std::log10(17500 * std::sqrt(frame.samples));
    tuning.outputs[0].slab = IndexRange{-1, frame.samples / 16};
  }
  return make_workload(layout, tuning);
}

Workload fixed_pattern_workload(const FrameShape& frame) {
  Layout layout = imaging_layout(frame);
  layout.allows_fixed_pattern = true;
  Tuning tuning = imaging_tuning(frame.samples);
  tuning.pattern_segments = std::min(9, frame.lines / 2);
  return make_workload(layout, tuning);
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

double checked_error(const char* name, const float* result, const std::vector<float>& expected,
                     double bound) {
  const double error = relative_error(result, expected);
  if (!(error < bound)) throw fault("{} gave a wrong result: its error is {:g}", name, error);
  return error;
}

}  // namespace spectrad::bench
