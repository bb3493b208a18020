#include "tests/pipeline/scenario.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <numeric>

#include "pipeline/scan/planner.hpp"

namespace spectrad::test {
namespace {

/// The middle of the widest gap among the middle values, so that no value is near it.
double threshold_among(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  std::size_t widest = values.size() / 4;
  for (std::size_t i = widest; i < values.size() * 3 / 4; ++i) {
    if (values[i + 1] - values[i] > values[widest + 1] - values[widest]) widest = i;
  }
  return (values[widest] + values[widest + 1]) / 2;
}

/// The error as the manual measures it, for a result in floats.
double error_of_floats(const Rows& rows, const Pixels& expected, const OutputShape& shape,
                       Scale scale, double unit) {
  double difference = 0;
  double size = 1e-300;
  for (std::size_t row = 0; row < expected.size(); ++row) {
    for (std::size_t column = 0; column < expected[row].size(); ++column) {
      const Pixel& pixel = expected[row][column];
      std::complex<double> want = pixel.value;
      std::complex<double> got = rows.at(row).at(column);
      if (shape.type == ValueType::c64)
        got = {rows[row].at(2 * column), rows[row].at(2 * column + 1)};
      if (scale == Scale::db) {
        got = std::pow(10, got.real() / 20);
        want = std::max(want.real(), 1e-15 * unit);
      }
      got *= unit;
      if (is_angle(shape.value)) {
        got = pixel.weight * std::polar(1.0, got.real());
        want = pixel.weight * std::polar(1.0, want.real());
      }
      difference += std::norm(got - want);
      // Some means cancel to nothing, so they are held to the magnitudes that went into them.
      const bool cancels =
          shape.repeats == Repeats::deviation || shape.value != ValueKind::magnitude;
      size += cancels ? std::pow(pixel.rms, shape.value == ValueKind::doppler ? 4 : 2)
                      : std::norm(want);
    }
  }
  return std::sqrt(difference / size);
}

/// The most that a count is off by, as a fraction of full scale, beyond one count.
double error_of_counts(const Rows& rows, const Pixels& expected, const OutputShape& shape,
                       const OutputTuning& levels, double unit) {
  const double full_scale = shape.type == ValueType::u8 ? 255 : 65535;
  const auto [low, high] = levels.range;
  double worst = 0;
  for (std::size_t row = 0; row < expected.size(); ++row) {
    for (std::size_t column = 0; column < expected[row].size(); ++column) {
      const double linear = expected[row][column].value.real();
      const double value = levels.scale == Scale::db
                               ? 20 * std::log10(std::max(linear / unit, 1e-15))
                               : linear / unit;
      const double counts = std::clamp((value - low) / (high - low), 0.0, 1.0) * full_scale;
      worst = std::max(worst, (std::abs(rows.at(row).at(column) - counts) - 1) / full_scale);
    }
  }
  return worst;
}

}  // namespace

Scenario::Scenario(Layout layout, Tuning tuning, int volumes, std::mt19937& random,
                   const CodeModel& code)
    : layout_(std::move(layout)), tuning_(std::move(tuning)) {
  const std::size_t frames = volumes * layout_.scan.repeats * std::max(layout_.scan.places, 1);
  while (frames_.size() < frames) add_frame(random, code);
  for (int output = 0; output < layout_.output_count(); ++output) model(output);
}

double Scenario::unit(int output) const {
  const std::optional<double> amplitude = tuning_.outputs[output].reference;
  const double sum = std::accumulate(tuning_.window.begin(), tuning_.window.end(), 0.0);
  return amplitude ? *amplitude * sum * components_of(layout_.frame.format) / 2 : 1;
}

void Scenario::add_frame(std::mt19937& random, const CodeModel& code) {
  Spectra spectra = random_spectra(layout_.frame, random);
  std::vector<Transforms> channels;
  for (const std::vector<Line>& lines : spectra.channels) {
    const int channel = layout_.frame.channel.value_or(channels.size());
    channels.push_back(reference_transforms(lines, tuning_, layout_.fft_size, code, channel));
    const int segments = tuning_.pattern_segments;
    if (segments > 0 && remove_fixed_pattern(channels.back(), segments) < 3e-5) return;
  }
  frames_.push_back(std::move(spectra));
  transforms_.resize(channels.size());
  for (std::size_t i = 0; i < channels.size(); ++i) transforms_[i].push_back(channels[i]);
}

void Scenario::model(int output) {
  const OutputShape& shape = layout_.outputs[output];
  const int repeats = shape.repeats == Repeats::each ? 1 : layout_.scan.repeats;
  std::vector<Pixels> places;  // One channel's after another's.
  for (const std::vector<Transforms>& of_channel : transforms_) {
    for (int first = 0; first < static_cast<int>(frames_.size()); first += repeats) {
      const auto start = of_channel.begin() + first;
      places.push_back(model_place({start, start + repeats}, first, layout_.scan, shape));
    }
  }
  choose_levels(output, places);
  std::vector<Pixels> results;
  for (std::size_t place = 0; place < places.size(); ++place) {
    if (const auto mask = tuning_.outputs[output].mask) apply_mask(places[place], *mask);
    if (tuning_.outputs[output].reference && components_of(layout_.frame.format) == 1) {
      halve_unmirrored_bins(places[place], shape, layout_.fft_size);
    }
    if (shape.projection == Projection::none) {
      results.push_back(places[place]);
      continue;
    }
    if (place % std::max(layout_.scan.places, 1) == 0) results.emplace_back();
    results.back().push_back(project_rows(places[place], shape.projection));
  }
  std::vector<Pixels>& stacked = expected_.emplace_back(results.size() / transforms_.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    Pixels& rows = stacked[i % stacked.size()];
    rows.insert(rows.end(), results[i].begin(), results[i].end());
  }
}

void Scenario::choose_levels(int output, const std::vector<Pixels>& places) {
  OutputTuning& levels = tuning_.outputs[output];
  std::vector<double> decibels;
  double mean = 0;
  for (const Pixels& place : places) {
    for (const auto& row : place) {
      for (const Pixel& pixel : row) {
        decibels.push_back(20 * std::log10(pixel.rms));
        mean += (std::abs(pixel.value) - mean) / static_cast<double>(decibels.size());
      }
    }
  }
  if (levels.mask) levels.mask = threshold_among(decibels);
  const double level = mean / unit(output);
  levels.range = {level / 4, level * 4};
  if (levels.scale == Scale::db)
    levels.range = {20 * std::log10(level) - 12, 20 * std::log10(level) + 20};
}

Scenario::Results run_frames(Engine& engine, const Layout& layout, const Tuning& tuning,
                             const std::vector<Spectra>& frames) {
  const auto tables = std::make_shared<const Tables>(layout, tuning);
  engine.prepare(*tables);
  ScanPlanner planner(layout);
  std::vector<Buffer> buffers;
  const auto allocate = [&](std::size_t bytes) {
    std::byte* const memory = buffers.emplace_back(engine.allocate(bytes)).get();
    return static_cast<std::byte*>(std::memset(memory, 0xff, bytes));
  };
  std::vector<Job> jobs;
  for (const Spectra& frame : frames) {
    std::byte* const spectra = allocate(frame.bytes.size());
    std::memcpy(spectra, frame.bytes.data(), frame.bytes.size());
    Job job{tables, spectra, {}, planner.plan({jobs.size()}, OutputSet().set())};
    for (int i = 0; i < layout.output_count(); ++i) {
      job.results.push_back(job.plan.gives_result(layout, i) ? allocate(layout.result_bytes(i))
                                                             : nullptr);
    }
    jobs.push_back(job);
  }

  Turnstile turnstile;
  const auto drive = [&](int lane) {
    for (std::size_t number = lane; number < jobs.size(); number += engine.lanes()) {
      Turn turn(turnstile, number);
      Job job = jobs[number];
      if (layout.spans_frames()) job.turn = &turn;
      EXPECT_NO_THROW(engine.process(lane, job));
    }
  };
  // The last lane starts first, so that only the turns keep the frames in order.
  std::vector<std::future<void>> lanes;
  for (int lane = engine.lanes() - 1; lane >= 0; --lane)
    lanes.push_back(std::async(std::launch::async, drive, lane));
  for (auto& lane : lanes) lane.get();

  Scenario::Results results(layout.outputs.size());
  for (const Job& job : jobs) {
    for (int i = 0; i < layout.output_count(); ++i) {
      if (job.results[i] != nullptr) results[i].push_back(rows_of(job.results[i], layout, i));
    }
  }
  return results;
}

Scenario::Results Scenario::run_on(Engine& engine) const {
  return run_frames(engine, layout_, tuning_, frames_);
}

void Scenario::expect_match(const Results& results, double bound) const {
  for (int output = 0; output < layout_.output_count(); ++output) {
    SCOPED_TRACE(testing::Message() << "output " << output);
    const OutputShape& shape = layout_.outputs[output];
    const OutputTuning& levels = tuning_.outputs[output];
    ASSERT_EQ(results[output].size(), expected_[output].size());
    for (std::size_t i = 0; i < results[output].size(); ++i) {
      const Rows& rows = results[output][i];
      const Pixels& expected = expected_[output][i];
      ASSERT_EQ(rows.size(), expected.size());
      if (shape.type == ValueType::u8 || shape.type == ValueType::u16) {
        EXPECT_LT(error_of_counts(rows, expected, shape, levels, unit(output)), 2e-3);
      } else {
        EXPECT_LT(error_of_floats(rows, expected, shape, levels.scale, unit(output)), bound);
      }
    }
  }
}

}  // namespace spectrad::test
