#pragma once

#include <random>

#include "pipeline/fused_limits.hpp"
#include "pipeline/tables.hpp"

namespace spectrad::test {

inline std::vector<int> fused_sizes() {
  std::vector<int> sizes;
  for (int size = 64; size <= 8192; size += 64) {
    if (fused_engine_handles(size)) sizes.push_back(size);
  }
  return sizes;
}

/// Draws a frame and its settings.
class Draw {
 public:
  explicit Draw(unsigned seed) : random_(seed) {}

  std::mt19937& random() { return random_; }
  int below(int count) { return static_cast<int>(random_() % count); }

  /// Half of them are powers of two.
  int fused_size(int most = 8192) {
    for (;;) {
      const int size = below(2) == 0 ? 128 << below(7) : 64 * (2 + below(63));
      if (size <= most) return size;
    }
  }

  Layout layout(bool fused) {
    Layout layout;
    layout.fft_size = fused || below(2) == 0 ? fused_size() : 40 + below(700);
    FrameShape& frame = layout.frame;
    frame.format = kSampleFormats[below(kSampleFormats.size())].value;
    frame.lines = 2 + below(18);
    frame.samples = layout.fft_size - (below(2) == 0 ? 0 : below(layout.fft_size / 2));
    if (below(2) == 0) frame.samples -= frame.samples % 4;
    frame.samples -= frame.samples % traits_of(frame.format).group;
    if (traits_of(frame.format).number != FormatTraits::kFloat && below(2) == 0) {
      frame.shift = 1 + below(4);
    }
    layout.outputs.resize(below(2) == 0 ? 1 : 2 + below(2));
    for (OutputShape& shape : layout.outputs) shape = output_shape(layout.fft_size);
    return layout;
  }

  /// Hides the frame's lines and samples, which become the kept ones, in a larger frame. Lines may
  /// also get a length of their own, from which resampling takes them to the one that they had.
  void embed(Layout& layout) {
    FrameShape& frame = layout.frame;
    if (below(3) == 0) {
      layout.resample_to = frame.samples;
      frame.samples = frame.samples / 2 + below(2 * frame.samples);
    }
    const int step = below(2) == 0 ? 1 : 16;
    for (int* bytes : {&frame.header, &frame.footer, &frame.line_header, &frame.line_footer}) {
      if (below(2) == 0) *bytes = step * below(8);
    }
    frame.swap_iq = components_of(frame.format) == 2 && below(3) == 0;
    frame.channels = 1 + below(3);
    frame.interleave = below(3) == 0 ? Interleave::samples : Interleave::lines;
    if (below(3) == 0) frame.channel = below(frame.channels);
    const auto widen = [&](int& count, std::optional<IndexRange>& kept, int unit) {
      const int first = unit * below(4);
      kept = {first, first + count};
      count = kept->end + unit * below(3);
    };
    if (below(2) == 0) widen(frame.lines, frame.keep_lines, 1);
    const int group = traits_of(frame.format).group;
    if (below(2) == 0 || frame.samples % group != 0) widen(frame.samples, frame.keep_samples, step);
    while (frame.samples * frame.channels % group != 0) ++frame.samples;
  }

  OutputShape output_shape(int fft_size) {
    OutputShape shape{0, fft_size / (1 + below(2)), kOutputTypes[below(3)].value};
    if (below(3) == 0) {
      const int step = below(2) == 0 ? 1 : 4;
      shape.first_bin = below((fft_size - 32) / step) * step;
      shape.bins = 32 + below((fft_size - shape.first_bin - 32) / step + 1) * step;
    }
    return shape;
  }

  Tuning tuning(const Layout& layout) {
    const int kept = layout.frame.kept_samples();
    const int samples = layout.resampled_samples();
    Tuning tuning;
    tuning.background = static_cast<Background>(below(4));
    tuning.background_curve = noise(kept, 0, 100);
    tuning.interpolation = static_cast<Interpolation>(samples == kept ? below(3) : 1 + below(2));
    tuning.positions = noise(samples, -1.5, 1.5);  // jumps back and forth, and past both ends
    for (int m = 0; m < samples; ++m) tuning.positions[m] += 1.0 * m * kept / samples;
    tuning.window = noise(samples, 0.5, 1);  // not zero at the ends, which would hide their errors
    if (below(2) == 0) tuning.phase = noise(samples, -100, 100);
    tuning.outputs.resize(layout.outputs.size());
    for (OutputTuning& output : tuning.outputs) output.scale = static_cast<Scale>(below(2));
    return tuning;
  }

  Curve noise(int samples, double low, double high) {
    Curve curve(samples);
    for (double& value : curve) value = std::uniform_real_distribution(low, high)(random_);
    return curve;
  }

 private:
  std::mt19937 random_;
};

}  // namespace spectrad::test
