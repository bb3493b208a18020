// Random scans and outputs on every engine, against the float64 model.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "tests/pipeline/draw.hpp"
#include "tests/pipeline/every_engine.hpp"
#include "tests/pipeline/scenario.hpp"
#include "tests/pipeline/trial.hpp"

namespace spectrad::test {
namespace {

OutputShape draw_output(Draw& draw, const Layout& layout) {
  const int size = layout.fft_size;
  OutputShape shape = draw.output_shape(size);
  if (draw.below(3) == 0) {
    shape.first_bin = draw.below(2) == 0 ? -(size / 2) : -1 - draw.below(size);
    shape.bins = draw.below(2) == 0 ? size : 16 + draw.below(size - 16);
  }
  shape.value = draw.below(2) == 0 ? ValueKind::magnitude : kValueKinds[draw.below(4)].value;
  const bool magnitudes = shape.value == ValueKind::magnitude;
  if (!magnitudes) shape.type = shape.value == ValueKind::complex ? ValueType::c64 : ValueType::f32;
  if (draw.below(3) == 0)
    shape.average = draw.below(2) == 0 ? layout.frame.kept_lines() : 2 + draw.below(3);
  if (layout.scan.repeats > 1) shape.repeats = kRepeatModes[draw.below(magnitudes ? 4 : 2)].value;
  if (magnitudes && (layout.scan.repeats == 1 || shape.repeats != Repeats::each)) {
    shape.projection = kProjections[draw.below(3)].value;
  }
  return shape;
}

Scenario draw_scenario(unsigned seed, bool fused, bool small) {
  Draw draw(seed);
  Layout layout = draw.layout(fused);
  if (small) layout.frame.samples = layout.fft_size = fused ? 512 : 4 * (10 + draw.below(15));
  layout.frame.lines =
      4 + draw.below(small ? 2 : 10) + (draw.below(small && fused ? 1 : 8) == 1 ? 40 : 0);
  layout.scan = {1 + draw.below(3), draw.below(3), draw.below(3) == 0, draw.below(3) == 0};
  if (draw.below(3) == 0) draw.embed(layout);
  layout.allows_fixed_pattern = true;
  layout.outputs.resize(1 + draw.below(small ? 3 : 5));
  for (OutputShape& shape : layout.outputs) shape = draw_output(draw, layout);

  Tuning tuning = draw.tuning(layout);
  if (draw.below(3) == 0) tuning.pattern_segments = 1 + draw.below(layout.frame.kept_lines() / 2);
  for (int i = 0; i < layout.output_count(); ++i) {
    OutputTuning& levels = tuning.outputs[i];
    const ValueKind value = layout.outputs[i].value;
    if (draw.below(3) == 0) levels.mask = 0;
    if (!is_angle(value) && draw.below(3) == 0) levels.reference = 1 + draw.below(200);
    if (value != ValueKind::magnitude) levels.scale = Scale::linear;
  }
  const int volume = layout.scan.repeats * std::max(layout.scan.places, 1);
  return {layout, tuning, small && volume > 2 ? 1 : 2, draw.random()};
}

TEST_P(EveryEngine, MatchesAnyCombinationOfScanAndOutputs) {
  for (const int seed : cases(is_sanitized() ? 12 : 60, 27, 3)) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const unsigned family = 10 * GetParam().threads + fused();
    const Scenario scenario =
        draw_scenario(1000 * family + seed, fused(), emulated() || seed % 4 != 0);
    scenario.expect_match(scenario.run_on(*make_engine(scenario.layout(), GetParam())));
  }
}

/// A way from the samples to the bins.
struct Route {
  bool resamples;
  bool disperses;
  bool half_precision;
};

constexpr std::array<Route, 5> kRoutes{{{false, false, false},
                                        {true, true, true},
                                        {true, false, false},
                                        {true, true, false},
                                        {false, false, true}}};

/// Steps that change no sample, but take that route.
Tuning idle_steps(const Route& route, int samples) {
  Tuning tuning = hann(samples);
  if (route.resamples) tuning.interpolation = Interpolation::cubic;
  tuning.positions.resize(samples);
  std::iota(tuning.positions.begin(), tuning.positions.end(), 0.0);
  if (route.disperses) tuning.phase.assign(samples, 0);
  return tuning;
}

TEST_P(EveryEngine, ReadsLevelsJustAboveTheFloorOfTheDecibels) {
  constexpr int kSize = 1024;
  Layout layout = plain_layout(2, kSize, kSize);
  // Every bin of an impulse has its height, here times the window's weight.
  const Spectra impulse = spectra_of(layout.frame, [](int, int m) { return m == 500 ? 20000 : 0; });
  OutputShape averaged{0, kSize};
  averaged.average = 2;
  layout.outputs = {{0, kSize}, {4, 100}, {-8, 100}, averaged};
  for (const int number : cases(5, 5, fused() ? 2 : 1)) {
    const Route& route = kRoutes[number];
    layout.half_precision = route.half_precision;
    const auto engine = make_engine(layout, GetParam());
    for (const auto& [magnitude, level] : {std::pair(1e-14, -280), std::pair(1e-16, -300)}) {
      Tuning tuning = idle_steps(route, kSize);
      tuning.window.assign(kSize, magnitude / 20000);
      tuning.outputs.assign(layout.outputs.size(), {Scale::db});
      tuning.outputs[2].mask = -285;
      Trial trial(*engine, layout, tuning, impulse);
      trial.process();
      for (int output = 0; output < layout.output_count(); ++output) {
        const Rows rows = trial.rows(output);
        for (const double value : rows.back()) {
          ASSERT_NEAR(value, level, route.half_precision ? 0.1 : 1e-3)
              << "route " << number << ", output " << output;
        }
      }
    }
  }
}

TEST_P(EveryEngine, ReadsOneForAToneOfTheReferenceAmplitudeInAnyBin) {
  constexpr int kSize = 1024;
  constexpr std::array kQuarterTurns{1, 0, -1, 0};
  for (const int samples : {kSize, kSize / 2}) {
    Layout layout = plain_layout(2, samples, kSize);
    // These three tones lie in bins 0, M/4 and M/2.
    const Spectra tones = spectra_of(layout.frame, [&](int, int m) {
      return 4096 * (1 + kQuarterTurns[m % 4] + (m % 2 == 0 ? 1 : -1));
    });
    OutputShape averaged{-kSize / 2, kSize};
    averaged.average = 2;
    OutputShape highest{0, kSize};
    highest.projection = Projection::max;
    layout.outputs = {
        {0, kSize}, {-kSize, kSize, ValueType::c64, ValueKind::complex}, averaged, highest};
    for (const int number : cases(5, 5, 1)) {
      const Route& route = kRoutes[number];
      SCOPED_TRACE(testing::Message() << samples << " samples, route " << number);
      Tuning tuning = idle_steps(route, samples);
      // This makes the reference level exactly 1, which must not pass for no reference.
      tuning.window.assign(samples, 2.0 / 4096 / samples);
      tuning.outputs.assign(layout.outputs.size(), {Scale::linear, {0, 1}, std::nullopt, 4096});
      layout.half_precision = route.half_precision;
      const auto engine = make_engine(layout, GetParam());
      Trial trial(*engine, layout, tuning, tones);
      trial.process();
      const double bound = route.half_precision ? 3e-3 : 1e-5;
      for (std::size_t bin = 0; bin < kSize; bin += kSize / 4) {
        EXPECT_NEAR(trial.rows(0)[1][bin], 1, bound) << bin;
        EXPECT_NEAR(trial.rows(1)[1][2 * bin], 1, bound) << bin;
        EXPECT_NEAR(trial.rows(2)[0][bin], 1, bound) << bin;
      }
      // Padding shows the constant's main lobe in bin 1 too, which has a mirror and so reads more.
      if (samples == kSize) {
        EXPECT_NEAR(trial.rows(3)[0][1], 1, bound);
      }
    }
  }
}

// A float sum of equal terms rounds the same way again and again.
TEST_P(EveryEngine, AveragesManyLinesAccurately) {
  if (emulated() || fused()) GTEST_SKIP() << "redundant: the engines share these sums";
  constexpr int kLines = 200'000;
  Layout layout{{kLines, 2, SampleFormat::u8}, 2, {OutputShape{0, 1}}};
  layout.outputs[0].average = kLines;
  Tuning tuning;
  tuning.window = {0.3, 0.4};
  const auto engine = make_engine(layout, GetParam());
  const Buffer spectra = engine->allocate(layout.frame.bytes());
  const Buffer result = engine->allocate(sizeof(float));
  std::memset(spectra.get(), 77, layout.frame.bytes());
  engine->process(0,
                  {std::make_shared<const Tables>(layout, tuning), spectra.get(), {result.get()}});
  EXPECT_NEAR(*as<float>(result), 77 * 0.7, 5e-5);
}

}  // namespace
}  // namespace spectrad::test
