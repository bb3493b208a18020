// Half precision, against the float64 reference.
#include "pipeline/fused_limits.hpp"

#include "pipeline/steps/window.hpp"
#include "tests/pipeline/draw.hpp"
#include "tests/pipeline/every_engine.hpp"
#include "tests/pipeline/trial.hpp"

namespace spectrad::test {
namespace {

constexpr double kHalfBound = 3e-3;
constexpr double kSingleBound = 1e-4;
constexpr std::array kHalfSizes{8192, 128, 256, 512, 1024, 1664, 2048, 3904, 4096};

double error_in_half(const EngineOptions& options, Layout layout, const Tuning& tuning,
                     const Spectra& spectra) {
  layout.half_precision = true;
  const auto engine = make_engine(layout, options);
  Trial trial(*engine, layout, tuning, spectra);
  trial.process();
  return relative_error(trial.rows(),
                        reference_magnitudes(spectra.lines(), tuning, layout.fft_size),
                        layout.outputs[0]);
}

TEST_P(EveryEngine, InHalfPrecisionMatchesEachFormatOrFallsBackToSingle) {
  const int formats = kSampleFormats.size();
  for (const int seed : cases(3, fused() ? formats : 3, fused() ? 2 : 0)) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Draw draw(seed);
    const int size = draw.fused_size(emulated() ? 512 : 8192);
    Layout layout = plain_layout(2 + draw.below(emulated() ? 2 : 18), size, size);
    FrameShape& frame = layout.frame;
    frame.format = kSampleFormats[seed % formats].value;
    frame.samples -= draw.below(3) * std::max(traits_of(frame.format).group, 1 + draw.below(4));
    frame.samples -= frame.samples % traits_of(frame.format).group;
    if (bits_of(frame.format) <= 16) frame.shift = draw.below(3);
    frame.line_header = draw.below(2) * draw.below(9);
    layout.outputs[0].bins -= draw.below(3) * size / 4;
    Tuning tuning = draw.tuning(layout);
    tuning.outputs[0].scale = Scale::linear;

    const double error =
        error_in_half(GetParam(), layout, tuning, random_spectra(frame, draw.random()));
    if (fused() && why_not_half(layout, tuning.code) == nullptr) {
      EXPECT_LT(error, kHalfBound);
      EXPECT_GT(error, kSingleBound) << "that was single precision";
    } else {
      EXPECT_LT(error, kSingleBound);
    }
  }
}

TEST_P(EveryEngine, InHalfPrecisionMatchesAnOddNumberOfUsualImagingLines) {
  if (!fused()) GTEST_SKIP() << "redundant: only the fused engine has half precision";
  // The odd factor of 576 is no prime, so its DFT has a sine that is 0.
  for (const int number : cases(0, 4, 2)) {
    const int size = number == 0 ? 576 : 512 << number;
    Layout layout = plain_layout(3, size, size);
    if (size == 2048) layout.outputs[0].bins = size / 2;
    Draw draw(size);
    Tuning tuning = draw.tuning(layout);
    tuning.background = Background::curve;
    tuning.interpolation = Interpolation::cubic;
    tuning.phase = tuning.positions;
    tuning.outputs[0].scale = Scale::linear;
    const double error =
        error_in_half(GetParam(), layout, tuning, random_spectra(layout.frame, draw.random()));
    EXPECT_LT(error, kHalfBound) << size;
    EXPECT_GT(error, 1e-5) << size << " was computed in single precision";
  }
}

// Every sample adds to the same bin, which is the largest sum that can arise.
TEST_P(EveryEngine, InHalfPrecisionDoesNotOverflowAtFullScale) {
  if (!fused()) GTEST_SKIP() << "redundant: only the fused engine has half precision";
  for (const int number : cases(0, kHalfSizes.size(), 1)) {
    const int size = kHalfSizes[number];
    const Layout layout = plain_layout(3, size, size);
    const Spectra spectra =
        spectra_of(layout.frame, [](int line, int m) { return line == 1 && m % 2 ? 0 : 65535; });
    Tuning tuning;
    tuning.window = Curve(size, 1000);
    EXPECT_LT(error_in_half(GetParam(), layout, tuning, spectra), kHalfBound) << size;
    tuning.phase = Curve(size, 1);
    tuning.background = Background::curve;
    tuning.background_curve = Curve(size, -65535);
    EXPECT_LT(error_in_half(GetParam(), layout, tuning, spectra), kHalfBound) << size;
  }
}

TEST_P(EveryEngine, InHalfPrecisionKeepsAFewCodesOnALargeBackground) {
  if (!fused()) GTEST_SKIP() << "redundant: only the fused engine has half precision";
  for (const int number : cases(0, kHalfSizes.size(), 1)) {
    const int size = kHalfSizes[number];
    const Layout layout = plain_layout(emulated() ? 1 : 5, size, size);
    Draw draw(size);
    Tuning tuning = draw.tuning(layout);
    tuning.outputs[0].scale = Scale::linear;
    tuning.window = make_window(WindowKind::hann, size);
    tuning.interpolation = Interpolation::cubic;
    tuning.background = Background::curve;
    for (int m = 0; m < size; ++m) tuning.background_curve[m] = 60'000.25 - m;
    const Spectra spectra = spectra_of(layout.frame, [&](int line, int m) {
      return tuning.background_curve[m] + 2 * std::cos(0.3 * (1 + line) * m);
    });
    EXPECT_LT(error_in_half(GetParam(), layout, tuning, spectra), kHalfBound) << size;
  }
}

}  // namespace
}  // namespace spectrad::test
