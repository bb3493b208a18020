#include "offline/calibration/line_transform.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "common/base/build.hpp"
#include "pipeline/steps/window.hpp"

namespace spectrad {
namespace {

EngineOptions engine_options() {
  EngineOptions options;
  // The work is too small to be worth a GPU.
  options.backend = SPECTRAD_FFTW != 0 ? Backend::cpu : Backend::cuda;
  options.streams = 1;
  return options;
}

Layout complex_line_layout(int samples, const Tuning& tuning, int fft_size) {
  Layout layout{{1, samples, SampleFormat::cf32le},
                fft_size,
                {OutputShape{0, fft_size, ValueType::c64, ValueKind::complex}}};
  layout.resample_to = static_cast<int>(tuning.window.size());
  return layout;
}

Tuning window_only(WindowKind window, int samples) {
  Tuning tuning;
  tuning.window = make_window(window, samples);
  return tuning;
}

}  // namespace

LineTransform::LineTransform(Layout layout, const void* frame)
    : layout_(std::move(layout)),
      engine_(make_engine(layout_, engine_options())),
      input_(engine_->allocate(layout_.frame.bytes())),
      output_(engine_->allocate(layout_.result_bytes())) {
  load(frame);
}

void LineTransform::load(const void* frame) {
  std::memcpy(input_.get(), frame, layout_.frame.bytes());
}

const float* LineTransform::run(const Tuning& tuning) {
  engine_->process(
      0, {std::make_shared<const Tables>(layout_, tuning), input_.get(), {output_.get()}});
  return reinterpret_cast<const float*>(output_.get());
}

Layout layout_of(const LineSet& lines, int resampled, const OutputShape& output) {
  Layout layout{{lines.size(), lines.samples(), SampleFormat::f32le}, resampled, {output}};
  layout.resample_to = resampled;
  return layout;
}

Tuning up_to_fft(Tuning tuning, Scale scale) {
  tuning.pattern_segments = 0;
  tuning.mean_lines.reset();
  tuning.outputs = {OutputTuning{scale}};
  return tuning;
}

LineFft::LineFft(int samples, const Tuning& tuning, int fft_size)
    : fft_size_(fft_size),
      tuning_(up_to_fft(tuning)),
      transform_(complex_line_layout(samples, tuning, fft_size), ComplexLine(samples).data()) {
  tuning_.background = Background::none;
  tuning_.background_curve.clear();
}

LineFft::LineFft(int samples, WindowKind window)
    : LineFft(samples, window_only(window, samples), samples) {}

ComplexLine LineFft::forward(const ComplexLine& line) {
  transform_.load(line.data());
  const auto* const bins = reinterpret_cast<const std::complex<float>*>(transform_.run(tuning_));
  return {bins, bins + fft_size_};
}

ComplexLine LineFft::inverse(ComplexLine bins) {
  for (auto& bin : bins) bin = std::conj(bin);
  ComplexLine line = forward(bins);
  for (auto& value : line) value = std::conj(value) / static_cast<float>(line.size());
  return line;
}

std::vector<double> sharpness_of_lines(const float* magnitudes, int lines, int bins) {
  std::vector<double> sharpness(lines);
  for (double& of_line : sharpness) {
    double energy = 0;
    double squares = 0;
    for (const float* const end = magnitudes + bins; magnitudes != end; ++magnitudes) {
      const double power = double{*magnitudes} * *magnitudes;
      energy += power;
      squares += power * power;
    }
    if (std::isnormal(squares)) of_line = squares / energy / energy;
  }
  return sharpness;
}

SharpnessMeter::SharpnessMeter(const Channels& channels, const Tuning& model,
                               const DepthRange& depths)
    : samples_(channels.front().samples()), bins_(depths.size()) {
  for (const LineSet& lines : channels) {
    transforms_.emplace_back(
        layout_of(lines, static_cast<int>(model.window.size()), {depths.first, bins_}),
        lines.values().data());
  }
}

std::vector<float> SharpnessMeter::run(const Tuning& tuning, Scale scale) {
  const int channels = static_cast<int>(transforms_.size());
  const std::vector<Curve> backgrounds =
      tuning.background == Background::curve
          ? split_background(tuning.background_curve, samples_, channels)
          : std::vector<Curve>(channels);
  Tuning own = up_to_fft(tuning, scale);
  std::vector<float> all;
  for (int channel = 0; channel < channels; ++channel) {
    own.background_curve = backgrounds[channel];
    const float* const bins = transforms_[channel].run(own);
    all.insert(all.end(), bins, bins + std::ptrdiff_t{1} * transforms_[channel].lines() * bins_);
  }
  return all;
}

double SharpnessMeter::sharpness(const Tuning& tuning) {
  const std::vector<float> magnitudes = run(tuning, Scale::linear);
  const int count = static_cast<int>(magnitudes.size() / bins_);
  const std::vector<double> lines = sharpness_of_lines(magnitudes.data(), count, bins_);
  return std::accumulate(lines.begin(), lines.end(), 0.0) / count;
}

std::vector<float> SharpnessMeter::decibels(const Tuning& tuning) {
  return run(tuning, Scale::db);
}

}  // namespace spectrad
