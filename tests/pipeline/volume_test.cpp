// Motion, slabs and reference lines on every engine.
#include <algorithm>
#include <numeric>

#include "tests/pipeline/every_engine.hpp"
#include "tests/pipeline/scenario.hpp"
#include "tests/pipeline/trial.hpp"

namespace spectrad::test {
namespace {

/// Scatterers between bins 30 and 70, the same in every frame but `shift` bins deeper.
Spectra tissue(const FrameShape& frame, double shift) {
  return spectra_of(frame, [&](int line, int m) {
    std::minstd_rand random(line + 1);
    const auto uniform = [&] { return std::generate_canonical<double, 24>(random); };
    double sum = 30000;
    for (int i = 0; i < 30; ++i) {
      const double bin = 30 + 40 * uniform() + shift;
      sum += 300 * std::cos(2 * kPi * (bin * m / frame.samples + uniform()));
    }
    return sum;
  });
}

TEST_P(EveryEngine, MovesRepeatsOntoTheFirstForTheOutputsThatCombineThem) {
  constexpr std::array kShifts{0.0, 0.5, -3.3, 2.0, -1.4, 7.6};
  for (const int number : cases(6, 6, 1)) {
    const int size = fused() ? (number < 3 ? 256 : 320) : (number < 3 ? 255 : 250);
    Layout layout = plain_layout(8, size, size);
    layout.scan.repeats = 3;
    layout.scan.max_shift = 8;
    layout.outputs = {{0, size}, {-size / 2, size}, {0, size}};
    layout.outputs[1].repeats = Repeats::mean;
    layout.outputs[2].repeats = Repeats::mean;
    layout.outputs[2].average = number % 2 == 0 ? 8 : 1;
    Tuning tuning = hann(size);
    tuning.outputs.resize(3);
    // With no background, zero delay is a hundred times as strong as the tissue, and never moves.
    std::vector<Spectra> frames;
    frames.reserve(kShifts.size());
    for (const double shift : kShifts) frames.push_back(tissue(layout.frame, shift));
    const auto results = run_frames(*make_engine(layout, GetParam()), layout, tuning, frames);

    for (std::size_t i = 0; i < frames.size(); ++i) {
      SCOPED_TRACE(testing::Message() << "case " << number << ", frame " << i);
      const Rows expected = reference_magnitudes(frames[i].lines(), tuning, size);
      EXPECT_LT(relative_error(results[0].at(i), expected, layout.outputs[0]), 1e-5);
      if (i % 3 != 0) continue;
      Rows mean = results[1].at(i / 3);
      for (auto& row : mean) std::rotate(row.begin(), row.begin() + size / 2, row.end());
      EXPECT_LT(relative_error(mean, expected, layout.outputs[0], 20), 0.02);

      Rows averaged = expected;
      for (int bin = 0; bin < size && layout.outputs[2].average > 1; ++bin) {
        double power = 0;
        for (const auto& row : expected) power += row[bin] * row[bin] / 8;
        averaged[0][bin] = std::sqrt(power);
      }
      EXPECT_LT(relative_error(results[2].at(i / 3), averaged, layout.outputs[2], 20), 0.02);
    }
  }
}

TEST_P(EveryEngine, ProjectsASlabUnderTheMedianOfFiveEdges) {
  constexpr int kSize = 1024;
  // Row 2 has a speck above the surface, and the last three have no tissue.
  constexpr std::array kEdges{20, 22, 5, 300, 310, 496, 498, 497, 0, 0, 0};
  constexpr std::array kSurfaces{20, 20, 22, 300, 310, 496, 497, 498, 500, 500, 500};
  Layout layout = plain_layout(kEdges.size(), kSize, kSize);
  const Spectra spectra = spectra_of(layout.frame, [&](int line, int m) {
    double sum = 30000;
    for (int i = 0; i < 12; ++i) {
      const bool is_tissue = kEdges[line] > 0;
      sum += is_tissue * (400 + 50 * i) * std::cos(2 * kPi * (kEdges[line] + i) * m / kSize + i);
    }
    return sum;
  });
  OutputShape mean{2, 498};
  mean.projection = Projection::mean;
  OutputShape highest = mean;
  highest.projection = Projection::max;
  layout.outputs = {mean, highest, mean};
  Tuning tuning;
  tuning.window.assign(kSize, 1);
  tuning.outputs.resize(3);
  tuning.outputs[0].slab = {1, 6};
  tuning.outputs[1].slab = {-30, 3};
  tuning.outputs[0].surface = tuning.outputs[1].surface = 90;
  tuning.outputs[2].slab = {-5, 25};
  const auto engine = make_engine(layout, GetParam());
  Trial trial(*engine, layout, tuning, spectra);
  trial.process();

  const Rows levels = reference_magnitudes(spectra.lines(), tuning, kSize);
  for (int output = 0; output < 3; ++output) {
    const std::vector<double> got = trial.rows(output).at(0);
    for (std::size_t row = 0; row < kEdges.size(); ++row) {
      SCOPED_TRACE(testing::Message() << "output " << output << ", row " << row);
      const int top = output < 2 ? kSurfaces[row] : 0;
      const IndexRange slab = *tuning.outputs[output].slab;
      const auto first = levels[row].begin() + std::clamp(top + slab.first, 2, 500);
      const auto end = levels[row].begin() + std::clamp(top + slab.end, 2, 500);
      if (first == end) {
        EXPECT_TRUE(std::isnan(got[row]));
      } else {
        EXPECT_NEAR(got[row],
                    output == 1 ? *std::max_element(first, end)
                                : std::accumulate(first, end, 0.0) / (end - first),
                    10);
      }
    }
  }
}

TEST_P(EveryEngine, SubtractsTheMeanOfLinesThatAreNotKept) {
  constexpr int kSize = 256;
  std::mt19937 random(1);
  Layout layout = plain_layout(9, kSize, kSize);
  for (const int number : cases(2, 6, 1)) {
    // The CPU has to unpack the second kind of frame.
    layout.frame.bits = number % 2 == 0 ? std::nullopt : std::optional(12);
    layout.frame.keep_lines.reset();
    const Spectra spectra = random_spectra(layout.frame, random);
    layout.frame.keep_lines = {3, 6};
    const auto engine = make_engine(layout, GetParam());
    for (const IndexRange lines : {IndexRange{0, 2}, IndexRange{7, 9}, IndexRange{2, 5}}) {
      std::vector<Line> kept(spectra.lines().begin() + 3, spectra.lines().begin() + 6);
      for (Line& line : kept) {
        for (int other = lines.first; other < lines.end; ++other) {
          for (int m = 0; m < kSize; ++m)
            line[m] -= spectra.lines()[other][m] / (1.0 * lines.size());
        }
      }
      Tuning tuning = hann(kSize);
      const Rows expected = reference_magnitudes(kept, tuning, kSize);
      tuning.background = Background::frame_mean;
      tuning.mean_lines = lines;
      Trial trial(*engine, layout, tuning, spectra);
      trial.process();
      EXPECT_LT(relative_error(trial.rows(), expected, layout.outputs[0]), 1e-5) << lines.first;
    }
  }
}

}  // namespace
}  // namespace spectrad::test
