// Every engine in every memory mode, against the float64 reference.
#include "pipeline/engine.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <future>

#include "common/base/build.hpp"
#include "common/io/shared_memory.hpp"
#include "tests/pipeline/reference.hpp"

namespace spectrad::test {
namespace {

using Rows = std::vector<std::vector<double>>;

constexpr double kPlainBound = 1e-6;
constexpr double kChainBound = 1e-4;

Layout plain_layout(int lines, int samples, int fft_size) {
  return {{lines, samples}, fft_size, 0, fft_size, ValueType::f32};
}

Tuning hann(int samples) {
  Tuning tuning;
  tuning.window = make_window(WindowKind::hann, samples);
  return tuning;
}

Rows rows_of(std::byte* output, const Layout& layout) {
  Rows rows;
  for (int line = 0; line < layout.frame.lines; ++line) {
    const auto add = [&](auto* values) {
      values += static_cast<std::ptrdiff_t>(line) * layout.columns;
      rows.emplace_back(values, values + layout.columns);
    };
    if (layout.type == ValueType::f32) add(reinterpret_cast<float*>(output));
    if (layout.type == ValueType::u16) add(reinterpret_cast<std::uint16_t*>(output));
    if (layout.type == ValueType::u8) add(reinterpret_cast<std::uint8_t*>(output));
  }
  return rows;
}

/// Runs one frame into poisoned output, and checks that nothing past its end was written.
Rows run(Engine& engine, int lane, const Layout& layout, const Tuning& tuning,
         const Spectra& spectra) {
  constexpr std::size_t kGuard = 64;
  const std::size_t bytes = layout.output_bytes();
  const Buffer input = engine.allocate(spectra.bytes.size());
  const Buffer output = engine.allocate(bytes + kGuard);
  std::memcpy(input.get(), spectra.bytes.data(), spectra.bytes.size());
  std::memset(output.get(), 0xff, bytes + kGuard);
  engine.process(lane, std::make_shared<const Tables>(layout, tuning), input.get(), output.get());
  EXPECT_EQ(std::count(output.get() + bytes, output.get() + bytes + kGuard, std::byte{0xff}), 64);
  EXPECT_EQ(std::memcmp(input.get(), spectra.bytes.data(), spectra.bytes.size()), 0);
  return rows_of(output.get(), layout);
}

/// ||rows - reference|| / ||reference|| over the kept bins, less `margin` at each end of all bins.
double relative_error(const Rows& rows, const Rows& reference, const Layout& layout,
                      int margin = 0) {
  double difference = 0;
  double size = 1e-300;
  for (std::size_t line = 0; line < rows.size(); ++line) {
    for (int column = 0; column < layout.columns; ++column) {
      const int bin = layout.first_bin + column;
      if (bin < margin || bin >= layout.fft_size - margin) continue;
      difference += std::pow(rows[line][column] - reference[line][bin], 2);
      size += std::pow(reference[line][bin], 2);
    }
  }
  return std::sqrt(difference / size);
}

double worst_count(const Rows& rows, const Rows& reference, const Layout& layout,
                   const Tuning& tuning) {
  const double full_scale = layout.type == ValueType::u8 ? 255 : 65535;
  const auto [low, high] = tuning.range;
  double worst = 0;
  for (std::size_t line = 0; line < rows.size(); ++line) {
    for (int column = 0; column < layout.columns; ++column) {
      double value = reference[line][layout.first_bin + column];
      if (tuning.scale == Scale::db) value = 20 * std::log10(std::max(value, 1e-6));
      const double counts =
          std::round(std::clamp((value - low) / (high - low), 0.0, 1.0) * full_scale);
      worst = std::max(worst, std::abs(rows[line][column] - counts));
    }
  }
  return worst;
}

void expect_match(Rows rows, const Rows& reference, const Layout& layout, const Tuning& tuning,
                  double bound) {
  if (layout.type != ValueType::f32) {
    EXPECT_LE(worst_count(rows, reference, layout, tuning), 1);
    return;
  }
  if (tuning.scale == Scale::db) {
    for (auto& row : rows) {
      for (double& value : row) value = std::pow(10, value / 20);
    }
    bound = std::max(bound, 3e-6);  // a float near 150 dB is no finer than that
  }
  EXPECT_LT(relative_error(rows, reference, layout), bound);
  EXPECT_LT(relative_error(rows, reference, layout, 8), bound);
}

/// Draws a frame and its settings.
class Draw {
 public:
  explicit Draw(unsigned seed) : random_(seed) {}

  std::mt19937& random() { return random_; }

  Layout layout(bool fused) {
    Layout layout;
    layout.fft_size = fused || below(2) == 0 ? 512 << below(4) : 40 + below(700);
    FrameShape& frame = layout.frame;
    frame.format = kSampleFormats[below(kSampleFormats.size())].value;
    frame.lines = 2 + below(18);
    frame.samples = layout.fft_size - (below(2) == 0 ? 0 : below(layout.fft_size / 2));
    if (below(2) == 0) frame.samples -= frame.samples % 4;
    if (bits_of(frame.format) == 12) frame.samples -= frame.samples % 2;
    if (frame.format != SampleFormat::f32le && below(2) == 0) frame.shift = 1 + below(4);
    layout.columns = layout.fft_size / (1 + below(2));
    if (below(3) == 0) {
      const int step = below(2) == 0 ? 1 : 4;
      layout.first_bin = below((layout.fft_size - 32) / step) * step;
      layout.columns = 32 + below((layout.fft_size - layout.first_bin - 32) / step + 1) * step;
    }
    layout.type = kOutputTypes[below(3)].value;
    return layout;
  }

  Tuning tuning(int samples) {
    Tuning tuning;
    tuning.background = static_cast<Background>(below(4));
    tuning.background_curve = noise(samples, 0, 100);
    tuning.interpolation = static_cast<Interpolation>(below(3));
    tuning.positions = noise(samples, -1.5, 1.5);  // jumps back and forth, and past both ends
    for (int m = 0; m < samples; ++m) tuning.positions[m] += m;
    tuning.window = noise(samples, 0.5, 1);  // not zero at the ends, which would hide their errors
    if (below(2) == 0) tuning.phase = noise(samples, -100, 100);
    tuning.scale = static_cast<Scale>(below(2));
    return tuning;
  }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }

  Curve noise(int samples, double low, double high) {
    Curve curve(samples);
    for (double& value : curve) value = std::uniform_real_distribution(low, high)(random_);
    return curve;
  }

  std::mt19937 random_;
};

/// A range that clips at both ends, and stays above the rounding noise of a float FFT.
std::array<double, 2> range_for(const Rows& reference, Scale scale) {
  std::vector<double> row = reference.front();
  std::sort(row.begin(), row.end());
  const double median = row[row.size() / 2];
  if (scale == Scale::linear) return {median / 4, median * 4};
  return {20 * std::log10(median) - 15, 20 * std::log10(median) + 25};
}

class EveryEngine : public testing::TestWithParam<EngineOptions> {
 protected:
  void SetUp() override {
    if (GetParam().backend == Backend::cpu) {
      if (SPECTRAD_FFTW == 0) GTEST_SKIP() << "this build has no FFTW";
    } else if (const auto obstacle = gpu_obstacle()) {
      const char* required = std::getenv("SPECTRAD_REQUIRE_GPU");
      ASSERT_STRNE(required, "1") << obstacle->why;
      GTEST_SKIP() << obstacle->why;
    }
  }

  static bool fused() { return GetParam().engine == GpuEngine::fused; }

  /// The emulated GPU is slow, so it gets smaller frames and fewer of them.
  static bool emulated() { return SPECTRAD_CUDA_EMULATED && GetParam().backend == Backend::cuda; }

  /// The fused engine takes a line of any other length padded to its next size.
  static void check_plain(int lines, int samples) {
    SCOPED_TRACE(testing::Message() << lines << " x " << samples);
    int fft_size = samples;
    while (fused() && !fused_engine_handles(fft_size)) ++fft_size;
    const Layout layout = plain_layout(lines, samples, fft_size);
    const Tuning tuning = hann(samples);
    std::mt19937 random(lines + samples);
    const Spectra spectra = random_spectra(layout.frame, random);
    expect_match(run(*make_engine(layout, GetParam()), 0, layout, tuning, spectra),
                 reference_magnitudes(spectra.lines, tuning, fft_size), layout, tuning,
                 kPlainBound);
  }
};

TEST(Reference, AgreesWithTheDefinitionOfTheDft) {
  std::mt19937 random(1);
  for (const int size : {2, 7, 60, 64, 299}) {
    const Line line = random_spectra({1, size, SampleFormat::ci16le}, random).lines.front();
    const Line fast = dft(line);
    const Line slow = slow_dft(line);
    for (int k = 0; k < size; ++k) EXPECT_LT(std::abs(fast[k] - slow[k]), 1e-7);
  }
}

TEST_P(EveryEngine, MatchesAWholeFrame) {
  check_plain(emulated() ? 10 : 1000, 2048);
}

TEST_P(EveryEngine, MatchesOddShapes) {
  check_plain(emulated() ? 7 : 37, 1664);
  check_plain(3, 2047);
  check_plain(1, 8);
  check_plain(5, 2);
  if (fused()) return;
  check_plain(2, 1009);
  check_plain(2, 1010);
  if (emulated()) return;
  check_plain(2, 65536);
  check_plain(70000, 4);
}

TEST_P(EveryEngine, MatchesEachFusedSizeWithBlocksPartlyFilled) {
  for (const int samples : {512, 1024, 2048, 4096}) {
    for (const int lines : {1, 3, 9}) check_plain(lines, samples);
  }
}

TEST_P(EveryEngine, MatchesAnyCombinationOfSteps) {
  for (unsigned seed = 0; seed < (emulated() ? 4 : 80); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Draw draw(seed + 1000 * static_cast<unsigned>(GetParam().memory));
    const Layout layout = draw.layout(fused());
    const auto engine = make_engine(layout, GetParam());
    const Spectra spectra = random_spectra(layout.frame, draw.random());
    for (int retuning = 0; retuning < 3; ++retuning) {
      Tuning tuning = draw.tuning(layout.frame.samples);
      const Rows reference = reference_magnitudes(spectra.lines, tuning, layout.fft_size);
      tuning.range = range_for(reference, tuning.scale);
      const bool plain = tuning.background == Background::none &&
                         tuning.interpolation == Interpolation::none && tuning.phase.empty();
      expect_match(run(*engine, 0, layout, tuning, spectra), reference, layout, tuning,
                   plain ? kPlainBound : kChainBound);
    }
  }
}

// Chance seldom draws a plain line, so this takes each of the fused kernels in turn, and gives each
// every format, background, interpolation and kind of store that it can have.
TEST_P(EveryEngine, MatchesEveryKindOfLineAtEachFusedSize) {
  if (!fused() || GetParam().memory != MemoryMode::mapped) GTEST_SKIP() << "once is enough";
  enum Kind { kPlain, kReal, kDispersed, kIq };
  // Each format comes once in lines of whole vectors, and once in lines that break their alignment.
  constexpr int kPadding[16]{0, 40, 0, 40, 0, 40, 0, 40, 1, 2, 3, 2, 1, 2, 2, 4};
  for (const int size : {512, 1024, 2048, 4096}) {
    for (const Kind kind : {kPlain, kReal, kDispersed, kIq}) {
      for (int turn = 0; turn < 16; ++turn) {
        SCOPED_TRACE(testing::Message() << size << ", kind " << kind << ", turn " << turn);
        // Two blocks, of which the second is half empty where a block takes two lines.
        Layout layout = plain_layout(size <= 1024 ? 3 : 2, size, size);
        if (kind != kPlain) {
          layout.frame.format = kind == kIq ? SampleFormat::ci16le : kSampleFormats[turn % 8].value;
          layout.frame.samples -= kPadding[turn];
        }
        // Whole, half, and crops whose start and length do and do not suit vectors.
        const std::pair<int, int> bins[]{
            {0, size}, {0, size / 2}, {8, size - 8}, {2, size - 4}, {4, size - 7}};
        std::tie(layout.first_bin, layout.columns) = bins[turn % 5];
        layout.type = kOutputTypes[turn % 3].value;

        Draw draw(size + turn);
        Tuning tuning = draw.tuning(layout.frame.samples);
        tuning.background = static_cast<Background>(kind == kPlain ? 0 : turn / 3 % 4);
        tuning.interpolation = static_cast<Interpolation>(kind == kPlain ? 0 : (turn + 1) % 3);
        if (kind == kPlain || kind == kReal) tuning.phase.clear();
        if (kind == kDispersed) tuning.phase = tuning.positions;
        const Spectra spectra = random_spectra(layout.frame, draw.random());
        const Rows reference = reference_magnitudes(spectra.lines, tuning, size);
        tuning.range = range_for(reference, tuning.scale);
        expect_match(run(*make_engine(layout, GetParam()), 0, layout, tuning, spectra), reference,
                     layout, tuning, kind == kPlain ? kPlainBound : kChainBound);
      }
    }
  }
}

TEST_P(EveryEngine, GivesTheFloorOfTheDecibelScaleForSilence) {
  const Layout layout = plain_layout(2, 512, 512);
  Tuning tuning = hann(512);
  tuning.scale = Scale::db;
  const Spectra silence{{}, std::vector<std::uint8_t>(layout.frame.bytes())};
  for (const auto& row : run(*make_engine(layout, GetParam()), 0, layout, tuning, silence)) {
    for (const double value : row) ASSERT_NEAR(value, -120, 1e-4);
  }
}

// Memory that is not adopted takes the staged path, as when the driver refuses it.
TEST_P(EveryEngine, TakesTheCallersOwnMemoryAdoptedOrNot) {
  if (GetParam().memory == MemoryMode::managed) GTEST_SKIP() << "managed memory is CUDA's own";
  const Layout layout = plain_layout(8, 512, 512);
  const auto tables = std::make_shared<const Tables>(layout, hann(512));
  const auto engine = make_engine(layout, GetParam());
  std::mt19937 random(1);
  for (const bool adopted : {false, true}) {
    const Spectra spectra = random_spectra(layout.frame, random);
    const SharedMemory memory(layout.frame.bytes() + layout.output_bytes());
    const auto adoption =
        adopted ? engine->adopt(memory.data(), layout.frame.bytes() + layout.output_bytes())
                : nullptr;
    std::memcpy(memory.data(), spectra.bytes.data(), spectra.bytes.size());
    std::byte* const output = memory.data() + layout.frame.bytes();
    const EngineTimes times = engine->process(0, tables, memory.data(), output);
    expect_match(rows_of(output, layout), reference_magnitudes(spectra.lines, hann(512), 512),
                 layout, hann(512), kPlainBound);
    const bool in_place =
        GetParam().backend == Backend::cpu || (adopted && GetParam().memory == MemoryMode::mapped);
    EXPECT_EQ(times.download_ns == 0, in_place);
  }
}

TEST_P(EveryEngine, KeepsItsLanesApart) {
  const Layout layout = plain_layout(emulated() ? 3 : 33, 1024, 1024);
  const Tuning tuning = hann(1024);
  const auto engine = make_engine(layout, GetParam());
  const auto drive = [&](int lane) {
    std::mt19937 random(lane);
    for (int i = 0; i < 5; ++i) {
      const Spectra spectra = random_spectra(layout.frame, random);
      expect_match(run(*engine, lane, layout, tuning, spectra),
                   reference_magnitudes(spectra.lines, tuning, 1024), layout, tuning, kPlainBound);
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
