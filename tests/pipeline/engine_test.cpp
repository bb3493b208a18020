// Every engine in every memory mode, against the float64 reference.
#include "pipeline/engine.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <cstring>
#include <future>

#include "common/transport/shm.hpp"
#include "pipeline/steps/window.hpp"
#include "tests/pipeline/draw.hpp"
#include "tests/pipeline/every_engine.hpp"
#include "tests/pipeline/trial.hpp"
#include "tests/support/support.hpp"

namespace spectrad::test {
namespace {

constexpr double kPlainBound = 1e-6;
constexpr double kChainBound = 1e-4;

double worst_count(const Rows& rows, const Rows& reference, const OutputShape& shape,
                   const OutputTuning& tuning) {
  const double full_scale = shape.type == ValueType::u8 ? 255 : 65535;
  const auto [low, high] = tuning.range;
  double worst = 0;
  for (std::size_t line = 0; line < rows.size(); ++line) {
    for (int column = 0; column < shape.bins; ++column) {
      double value = reference[line][shape.first_bin + column];
      if (tuning.scale == Scale::db) value = 20 * std::log10(std::max(value, 1e-15));
      const double counts =
          std::round(std::clamp((value - low) / (high - low), 0.0, 1.0) * full_scale);
      worst = std::max(worst, std::abs(rows[line][column] - counts));
    }
  }
  return worst;
}

void expect_match(Rows rows, const Rows& reference, const OutputShape& shape,
                  const OutputTuning& tuning, double bound) {
  if (shape.type != ValueType::f32) {
    EXPECT_LE(worst_count(rows, reference, shape, tuning), 1);
    return;
  }
  if (tuning.scale == Scale::db) {
    for (auto& row : rows) {
      for (double& value : row) value = std::pow(10, value / 20);
    }
    bound = std::max(bound, 3e-6);  // a float near 150 dB is no finer than that
  }
  EXPECT_LT(relative_error(rows, reference, shape), bound);
  EXPECT_LT(relative_error(rows, reference, shape, 8), bound);
}

/// A range that clips at both ends, and stays above the rounding noise of a float FFT.
std::array<double, 2> range_for(const Rows& reference, Scale scale) {
  std::vector<double> row = reference.front();
  std::sort(row.begin(), row.end());
  const double median = row[row.size() / 2];
  if (scale == Scale::linear) return {median / 4, median * 4};
  return {20 * std::log10(median) - 15, 20 * std::log10(median) + 25};
}

/// The fused engine takes a line of any other length padded to its next size.
void check_plain(const EngineOptions& options, int lines, int samples,
                 SampleFormat format = SampleFormat::u16le) {
  SCOPED_TRACE(testing::Message() << lines << " x " << samples);
  int fft_size = samples;
  while (options.engine == GpuEngine::fused && !fused_engine_handles(fft_size)) ++fft_size;
  Layout layout = plain_layout(lines, samples, fft_size);
  layout.frame.format = format;
  const Tuning tuning = hann(samples);
  std::mt19937 random(lines + samples);
  const Spectra spectra = random_spectra(layout.frame, random);
  const auto engine = make_engine(layout, options);
  Trial trial(*engine, layout, tuning, spectra);
  trial.process();
  expect_match(trial.rows(), reference_magnitudes(spectra.lines(), tuning, fft_size),
               layout.outputs[0], {}, kPlainBound);
}

TEST(Reference, AgreesWithTheDefinitionOfTheDft) {
  std::mt19937 random(1);
  for (const int size : {2, 7, 60, 64, 299}) {
    const Line line = random_spectra({1, size, SampleFormat::ci16le}, random).lines().front();
    const Line fast = dft(line);
    const Line slow = slow_dft(line);
    for (int k = 0; k < size; ++k) EXPECT_LT(std::abs(fast[k] - slow[k]), 1e-7);
  }
}

TEST_P(EveryEngine, MatchesAWholeFrame) {
  check_plain(GetParam(), emulated() ? 4 : is_sanitized() ? 100 : 1000, 2048);
}

TEST_P(EveryEngine, MatchesOddShapes) {
  std::vector<std::pair<int, int>> shapes{{3, 2047}, {5, 2}, {1, 8}, {emulated() ? 7 : 37, 1664}};
  if (!fused()) shapes.insert(shapes.begin(), {{2, 1009}, {2, 1010}});
  if (!fused() && !emulated()) shapes.insert(shapes.end(), {{2, 65536}, {70000, 4}});
  for (const int i : cases(shapes.size(), shapes.size(), fused() ? 2 : 4)) {
    check_plain(GetParam(), shapes[i].first, shapes[i].second);
  }
}

using SizeAndFormat = std::pair<int, SampleFormat>;

/// The few have each number of threads, and points for a thread that are a power of two, odd, prime
/// or the most. A real line's FFT has half its size.
std::vector<SizeAndFormat> sizes_to_try() {
  const bool few = takes_few_cases();
  std::vector<SizeAndFormat> sizes;
  for (const int size : few ? std::vector{192, 320, 1664, 3904, 8192} : fused_sizes()) {
    sizes.emplace_back(size, SampleFormat::u16le);
  }
  for (const int size : few ? std::vector{128, 448, 2112} : fused_sizes()) {
    sizes.emplace_back(size, SampleFormat::ci16le);
  }
  return sizes;
}

class FusedSize : public testing::TestWithParam<SizeAndFormat> {
 protected:
  void SetUp() override { require_gpu(); }
};

TEST_P(FusedSize, MatchesWithBlocksPartlyFilled) {
  const auto [size, format] = GetParam();
  for (const int lines : {1, 3, 9}) {
    check_plain({Backend::cuda, GpuEngine::fused}, lines, size, format);
  }
}

INSTANTIATE_TEST_SUITE_P(Gpu, FusedSize, testing::ValuesIn(sizes_to_try()), [](const auto& test) {
  return name_of(kSampleFormats, test.param.second) + ("_" + std::to_string(test.param.first));
});

TEST_P(EveryEngine, MatchesEachPowerOfTwo) {
  if (fused()) GTEST_SKIP() << "redundant: FusedSize has them";
  for (const int i : cases(7, 7, 1)) {
    for (const int lines : {1, 3, 9}) check_plain(GetParam(), lines, 128 << i);
  }
}

// A plain job's blocks stay, and take line after line.
TEST_P(EveryEngine, MatchesMoreLinesThanTheGpuHoldsAtOnce) {
  check_plain(GetParam(), emulated() ? 301 : is_sanitized() ? 100 : 40'001, 128);
}

TEST_P(EveryEngine, MatchesAnyCombinationOfSteps) {
  for (const int seed : cases(is_sanitized() ? 20 : 80, 12, 1)) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Draw draw(seed);
    Layout layout = draw.layout(fused());
    if (emulated()) layout.frame.lines = 3;
    const auto engine = make_engine(layout, GetParam());
    const Spectra spectra = random_spectra(layout.frame, draw.random());
    for (int retuning = 0; retuning < (emulated() ? 2 : 3); ++retuning) {
      Tuning tuning = draw.tuning(layout);
      const Rows reference = reference_magnitudes(spectra.lines(), tuning, layout.fft_size);
      for (OutputTuning& output : tuning.outputs) output.range = range_for(reference, output.scale);
      const bool plain = tuning.background == Background::none &&
                         tuning.interpolation == Interpolation::none && tuning.phase.empty();
      Trial trial(*engine, layout, tuning, spectra);
      trial.process();
      for (std::size_t i = 0; i < layout.outputs.size(); ++i) {
        expect_match(trial.rows(i), reference, layout.outputs[i], tuning.outputs[i],
                     plain ? kPlainBound : kChainBound);
      }
    }
  }
}

/// The rows of all channels' magnitudes, one channel after another.
Rows stacked_magnitudes(const Spectra& spectra, const Tuning& tuning, int fft_size) {
  Rows rows;
  for (const std::vector<Line>& lines : spectra.channels) {
    const Rows of_channel = reference_magnitudes(lines, tuning, fft_size);
    rows.insert(rows.end(), of_channel.begin(), of_channel.end());
  }
  return rows;
}

TEST_P(EveryEngine, MatchesEachFormatInAnyLayout) {
  const int formats = kSampleFormats.size();
  for (const int seed : cases(formats * (is_sanitized() ? 1 : 6), formats, formats)) {
    // Both engines decode with the same text, so on the emulator they share the formats.
    if (emulated() && takes_few_cases() && seed % 2 != fused()) continue;
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Draw draw(seed + 100 * GetParam().threads + (fused() ? 500 : 0));
    const int size = fused() ? draw.fused_size(emulated() ? 512 : 8192) : 4 * (10 + draw.below(30));
    Layout layout =
        plain_layout(2 + draw.below(emulated() ? 2 : 8), size - 4 * draw.below(2), size);
    layout.frame.format = kSampleFormats[seed % formats].value;
    if (traits_of(layout.frame.format).number != FormatTraits::kFloat) {
      layout.frame.shift = draw.below(3);
      if (draw.below(3) == 0) layout.frame.bits = layout.frame.code_bits() - 1 - draw.below(3);
    }
    draw.embed(layout);
    Tuning tuning = draw.tuning(layout);
    const Spectra spectra = random_spectra(layout.frame, draw.random());
    ASSERT_EQ(spectra.bytes.size(), layout.frame.bytes());
    const auto engine = make_engine(layout, GetParam());
    Trial trial(*engine, layout, tuning, spectra);
    trial.process();
    const Rows reference = stacked_magnitudes(spectra, tuning, size);
    ASSERT_EQ(trial.rows().size(), reference.size());
    expect_match(trial.rows(), reference, layout.outputs[0], tuning.outputs[0], kChainBound);
  }
}

// Chance seldom draws a plain line, so this takes each kind of line in turn, and gives each the
// formats, backgrounds, interpolations and kinds of store that it can have.
TEST_P(EveryEngine, MatchesEveryKindOfLineAtFusedSizes) {
  if (takes_few_cases()) GTEST_SKIP() << "redundant: the named jobs take the same ways";
  if (!fused()) GTEST_SKIP() << "redundant: other tests have the other engines' lines";
  enum Kind { kPlain, kReal, kDispersed, kIq };
  using F = SampleFormat;
  constexpr F kRealFormats[]{F::u8,    F::u16le, F::u16be,   F::i16le,
                             F::i16be, F::f32le, F::mono12p, F::mono12packed};
  constexpr F kIqFormats[]{F::ci16le, F::cu8, F::cf32le};
  // Each format comes once in lines of whole vectors, and once in lines that break their alignment.
  constexpr int kPadding[16]{0, 40, 0, 40, 0, 40, 0, 40, 1, 2, 3, 2, 1, 2, 2, 4};
  for (const int number : cases(0, 48, 0)) {
    const auto kind = static_cast<Kind>(number % 4);
    const int turn = (number / 4 + 4 * kind) % 16;
    const int size = Draw(number).fused_size();
    SCOPED_TRACE(testing::Message() << size << ", kind " << kind << ", turn " << turn);
    // Two blocks, of which the second is partly empty where a block takes several lines.
    Layout layout = plain_layout(size <= 256 ? 5 : size <= 1024 ? 3 : 2, size, size);
    if (kind == kPlain) {
      layout.frame.format = kRealFormats[1 + turn / 2 % 4];
      layout.frame.shift = turn / 8 * 3;
    } else {
      layout.frame.format = kind == kIq ? kIqFormats[turn % 3] : kRealFormats[turn % 8];
      layout.frame.samples -= kPadding[turn];
    }
    // Whole, half, and crops whose start and length do and do not suit vectors.
    const std::pair<int, int> bins[]{
        {0, size}, {0, size / 2}, {8, size - 8}, {2, size - 4}, {4, size - 7}};
    OutputShape& shape = layout.outputs[0];
    std::tie(shape.first_bin, shape.bins) = bins[turn % 5];
    shape.type = kOutputTypes[turn % 3].value;

    Draw draw(size + turn);
    Tuning tuning = draw.tuning(layout);
    tuning.background = static_cast<Background>(turn / 3 % 4);
    tuning.interpolation = static_cast<Interpolation>(kind == kPlain ? 0 : (turn + 1) % 3);
    if (kind == kPlain || kind == kReal) tuning.phase.clear();
    if (kind == kDispersed) tuning.phase = tuning.positions;
    const Spectra spectra = random_spectra(layout.frame, draw.random());
    const Rows reference = reference_magnitudes(spectra.lines(), tuning, size);
    tuning.outputs[0].range = range_for(reference, tuning.outputs[0].scale);
    const auto engine = make_engine(layout, GetParam());
    Trial trial(*engine, layout, tuning, spectra);
    trial.process();
    const bool bare = kind == kPlain && tuning.background == Background::none;
    expect_match(trial.rows(), reference, shape, tuning.outputs[0],
                 bare ? kPlainBound : kChainBound);
  }
}

TEST_P(EveryEngine, MatchesTheUsualImagingLinesInEachKindOfStore) {
  if (takes_few_cases()) GTEST_SKIP() << "redundant: the named jobs take the same ways";
  if (!fused()) GTEST_SKIP() << "redundant: other tests have the other engines' lines";
  constexpr Background kBackgrounds[]{Background::none, Background::frame_mean, Background::curve};
  constexpr ValueType kTypes[]{ValueType::f32, ValueType::u8, ValueType::c64};
  for (const int number : cases(0, 18, 0)) {
    const int size = 1024 << number / 6;
    const int turn = number % 6;
    SCOPED_TRACE(testing::Message() << size << ", turn " << turn);
    Layout layout = plain_layout(2, size, size);
    layout.frame.format = turn < 3 ? SampleFormat::u16le : SampleFormat::i16be;
    OutputShape& shape = layout.outputs[0];
    shape.bins = size / (1 + turn % 2);
    shape.type = kTypes[turn % 3];
    if (shape.type == ValueType::c64) shape.value = ValueKind::complex;

    Draw draw(size + turn);
    Tuning tuning = draw.tuning(layout);
    tuning.background = kBackgrounds[turn / 2];
    tuning.interpolation = Interpolation::cubic;
    tuning.phase = tuning.positions;
    if (shape.type == ValueType::c64) tuning.outputs[0].scale = Scale::linear;
    const Spectra spectra = random_spectra(layout.frame, draw.random());
    const Rows reference = reference_magnitudes(spectra.lines(), tuning, size);
    tuning.outputs[0].range = range_for(reference, tuning.outputs[0].scale);
    const auto engine = make_engine(layout, GetParam());
    Trial trial(*engine, layout, tuning, spectra);
    trial.process();
    if (shape.type != ValueType::c64) {
      expect_match(trial.rows(), reference, shape, tuning.outputs[0], kChainBound);
      continue;
    }
    Rows parts;
    for (const Line& line : reference_transforms(spectra.lines(), tuning, size)) {
      std::vector<double>& row = parts.emplace_back();
      for (const auto& bin : line) row.insert(row.end(), {bin.real(), bin.imag()});
    }
    EXPECT_LT(relative_error(trial.rows(), parts, {0, 2 * shape.bins}), kChainBound);
  }
}

TEST_P(EveryEngine, GivesTheFloorOfTheDecibelScaleForSilence) {
  const Layout layout = plain_layout(2, 512, 512);
  Tuning tuning = hann(512);
  tuning.outputs[0].scale = Scale::db;
  const Spectra silence{{}, std::vector<std::uint8_t>(layout.frame.bytes())};
  const auto engine = make_engine(layout, GetParam());
  for (const std::optional<double> reference : {std::optional<double>(), {1e-6}, {1e6}}) {
    tuning.outputs[0].reference = reference;
    Trial trial(*engine, layout, tuning, silence);
    trial.process();
    for (const auto& row : trial.rows()) {
      for (const double value : row) ASSERT_NEAR(value, -300, 2e-4);
    }
  }
}

// Memory that is not adopted takes the staged path, as when the driver refuses it.
TEST_P(EveryEngine, TakesTheCallersOwnMemoryAdoptedOrNot) {
  if (GetParam().memory == MemoryMode::managed)
    GTEST_SKIP() << "redundant: managed memory is CUDA's own";
  const Layout layout = plain_layout(8, 512, 512);
  const auto tables = std::make_shared<const Tables>(layout, hann(512));
  const auto engine = make_engine(layout, GetParam());
  std::mt19937 random(1);
  for (const bool adopted : {false, true}) {
    const Spectra spectra = random_spectra(layout.frame, random);
    const SharedMemory memory(layout.frame.bytes() + layout.result_bytes());
    std::shared_ptr<void> adoption;
    const std::string refusal = test::error_of([&] {
      if (adopted)
        adoption = engine->adopt(memory.data(), layout.frame.bytes() + layout.result_bytes());
    });
    if (!refusal.empty()) GTEST_SKIP() << "driver: it refuses shared memory: " << refusal;
    std::memcpy(memory.data(), spectra.bytes.data(), spectra.bytes.size());
    std::byte* const output = memory.data() + layout.frame.bytes();
    const EngineTimes times = engine->process(0, {tables, memory.data(), {output}});
    expect_match(rows_of(output, layout), reference_magnitudes(spectra.lines(), hann(512), 512),
                 layout.outputs[0], {}, kPlainBound);
    const bool in_place =
        GetParam().backend == Backend::cpu || (adopted && GetParam().memory == MemoryMode::mapped);
    EXPECT_EQ(times.download_ns == 0, in_place);
  }
}

// On a GPU, so many lines take a thread two rounds, and the second is not full.
TEST_P(EveryEngine, FindsTheMeanOfManyLinesOfEach16BitFormat) {
  if (emulated() && fused()) GTEST_SKIP() << "redundant: once is enough";
  constexpr SampleFormat kFormats[]{SampleFormat::i16be, SampleFormat::u16le, SampleFormat::u16be,
                                    SampleFormat::i16le};
  for (const int number : cases(4, 4, 1)) {
    const SampleFormat format = kFormats[number];
    Layout layout = plain_layout(1031, 40, fused() ? 128 : 40);
    layout.frame.format = format;
    layout.frame.shift = format == SampleFormat::u16le || format == SampleFormat::i16be ? 4 : 0;
    Tuning tuning = hann(40);
    tuning.background = Background::frame_mean;
    std::mt19937 random(1);
    const Spectra spectra = random_spectra(layout.frame, random);
    const auto engine = make_engine(layout, GetParam());
    Trial trial(*engine, layout, tuning, spectra);
    trial.process();
    const Rows reference = reference_magnitudes(spectra.lines(), tuning, layout.fft_size);
    EXPECT_LT(relative_error(trial.rows(), reference, layout.outputs[0]), 1e-5);
  }
}

// The longer frame's sums do not fit in 32 bits.
TEST_P(EveryEngine, LeavesNothingOfLinesThatAllEqualTheirMean) {
  if (fused() || GetParam().memory == MemoryMode::managed)
    GTEST_SKIP() << "redundant: it is the same kernel";
  for (const int lines : {49, 65'536, 65'539}) {
    if (emulated() && lines > 49) continue;
    const Layout layout = plain_layout(lines, 8, 8);
    Tuning tuning = hann(8);
    tuning.background = Background::frame_mean;
    const auto engine = make_engine(layout, GetParam());
    Trial trial(*engine, layout, tuning,
                spectra_of(layout.frame, [](int, int m) { return 65535 - m / 4; }));
    trial.process();
    const Rows rows = trial.rows();
    EXPECT_EQ(std::count(rows.begin(), rows.end(), Rows::value_type(8)), lines);
  }
}

// Each lane has its own frame and window, and the frame mean passes through scratch memory, so
// anything that lanes share by mistake spoils a result. Allocating would make the GPU wait for all
// lanes, so the loop has none, and it runs until the lanes have been seen to overlap.
TEST_P(EveryEngine, KeepsItsLanesApart) {
  const int wanted_overlaps = emulated() ? 4 : 200;
  const Layout layout = plain_layout(emulated() ? 2 : 33, 512, 512);
  const auto engine = make_engine(layout, GetParam());
  if (engine->lanes() == 1) GTEST_SKIP() << "redundant: it has one lane";
  std::vector<Trial> trials;
  std::vector<Rows> alone;
  for (int lane = 0; lane < engine->lanes(); ++lane) {
    Tuning tuning;
    tuning.background = Background::frame_mean;
    tuning.window = make_window(WindowKind::kaiser, 512, lane);
    std::mt19937 random(lane);
    trials.emplace_back(*engine, layout, tuning, random_spectra(layout.frame, random))
        .process(lane);
    alone.push_back(trials.back().rows());
  }

  std::atomic<int> inside{0};
  std::atomic<int> overlaps{0};
  const auto drive = [&](int lane) {
    while (overlaps < wanted_overlaps && !HasFailure()) {
      if (inside++ > 0) ++overlaps;
      EXPECT_NO_THROW(trials[lane].process(lane));
      --inside;
      EXPECT_TRUE(trials[lane].rows() == alone[lane]) << "in lane " << lane;
    }
  };
  std::vector<std::future<void>> lanes(engine->lanes());
  for (int lane = 0; lane < engine->lanes(); ++lane) {
    lanes[lane] = std::async(std::launch::async, drive, lane);
  }
  for (auto& lane : lanes) lane.get();
}

std::vector<EngineOptions> gpu_options() {
  std::vector<EngineOptions> options;
  for (const GpuEngine engine : {GpuEngine::fused, GpuEngine::cufft}) {
    for (const MemoryMode memory : {MemoryMode::pinned, MemoryMode::mapped, MemoryMode::managed}) {
      options.push_back({Backend::cuda, engine, memory, 2, 0, 3});
    }
  }
  return options;
}

EngineOptions on_cpu(int threads) {
  return {Backend::cpu, GpuEngine::automatic, MemoryMode::automatic, 1, threads};
}

std::string name_for(const testing::TestParamInfo<EngineOptions>& info) {
  const EngineOptions& options = info.param;
  if (options.backend == Backend::cpu) return "threads_" + std::to_string(options.threads);
  return name_of(kGpuEngines, options.engine) + std::string("_") +
         name_of(kMemoryModes, options.memory);
}

INSTANTIATE_TEST_SUITE_P(Cpu, EveryEngine, testing::Values(on_cpu(1), on_cpu(3)), name_for);
INSTANTIATE_TEST_SUITE_P(Gpu, EveryEngine, testing::ValuesIn(gpu_options()), name_for);

}  // namespace
}  // namespace spectrad::test
