// A radio's and a radar's jobs on every engine, while frames are lost, late and retuned.
#include <cmath>
#include <cstring>
#include <future>

#include "config/settings/draft.hpp"
#include "pipeline/result_headers.hpp"
#include "tests/pipeline/every_engine.hpp"
#include "tests/pipeline/stream_model.hpp"

namespace spectrad::test {
namespace {

struct StreamJob {
  int frames;
  std::vector<std::string> settings;
};

/// Between them, they take every way in which a segment is loaded and its rows are combined.
std::vector<StreamJob> stream_jobs() {
  return {
      {40,
       {"frame={lines: 2, samples: 128, format: ci16le, channels: 2, interleave: lines}",
        "pipeline.hop=8", "scan={repeats: 4, min_repeats: 2}",
        "output={average: all, repeats: mean, reference: 100}", "outputs.rows={value: complex}",
        "outputs.held={average: 4, repeats: mean, statistic: max, channels: combined}",
        "outputs.turns={value: doppler, average: 2, bins: [-9, 20]}"}},
      // A segment starts inside a pair of packed samples.
      {16,
       {"frame={lines: 4, keep_lines: [1, 4], samples: 128, format: mono12p, line_header: 3}",
        "pipeline={hop: 3, taps: 3, background: line_mean}",
        "output={average: all, statistic: max}", "outputs.rows={bins: half}"}},
      {3,
       {"frame={lines: 100, samples: 128, format: ci16le_iiqq, channels: 4, interleave: lines}",
        "output={bins: [-4, 36], second_fft: {size: 128}, channels: combined, reference: 3}",
        "outputs.cube={bins: [5, 8], second_fft: {size: 101, window: hamming}, value: complex}"}},
      // A segment reaches back over several frames.
      {40,
       {"frame={lines: 1, samples: 250, format: cu8, channels: 3}",
        "pipeline={taps: 4, fft_size: 256}", "scan={repeats: 3, min_repeats: 1}",
        "output={value: complex, repeats: mean, channels: combined}",
        "outputs.rows={bins: centred}"}},
      {50,
       {"frame={lines: 2, samples: 256, format: i16le, channels: 2, interleave: lines}",
        "pipeline={hop: 128, background: line_mean}",
        "scan={repeats: 3, min_repeats: 1, places: 2}", "output={repeats: mean, project: max}",
        "outputs.sums={repeats: mean, average: 3}"}},
      {20,
       {"frame={lines: 3, samples: 128, format: ci8, channels: 4}", "pipeline.hop=96",
        "scan.repeats=2",
        "output={second_fft: {size: 6}, channels: combined, statistic: max, average: 2, repeats: "
        "mean}"}},
  };
}

/// A job's frames from a faulty sender, with what each output must give for each.
class FaultyStream {
 public:
  FaultyStream(const StreamJob& job, unsigned seed) : random_(seed) {
    for (const char* window : {"pipeline.window=hamming", "pipeline.window=[kaiser, 5]"}) {
      settings_.push_back(
          config::Draft().with(job.settings).with({window}).read(config::KnownCurves{}));
    }
    ScanPlanner planner(layout());
    FrameIdentity newest;
    for (int i = 0; i < job.frames; ++i) {
      frames_.push_back({next_identity(newest), random_spectra(layout().frame, random_)});
      transform_last(frames_, layout(), tuning_of(frames_.back()));
      OutputSet wanted;
      const bool is_idle = one_in(12);
      for (int output = 0; output < kMaxOutputs; ++output) wanted[output] = !is_idle && !one_in(12);
      if (i == 0) wanted.set();  // Even the shortest job then has a result to check.
      plans_.push_back(planner.plan(frames_.back().identity, wanted));
    }
    plans_.push_back(planner.finish());
  }

  const Layout& layout() const { return settings_.front().layout; }

  /// Each lane takes every so many frames, on a thread of its own.
  void run(Engine& engine) {
    for (const Settings& settings : settings_) {
      tables_.push_back(prepare_tables(engine, layout(), settings.tuning));
    }
    results_.resize(plans_.size());
    Turnstile turnstile;
    const auto drive = [&](int lane) {
      for (std::size_t i = lane; i < plans_.size(); i += engine.lanes()) {
        Turn turn(turnstile, i);
        process(engine, lane, i, layout().keeps_state() ? &turn : nullptr);
      }
    };
    std::vector<std::future<void>> lanes(engine.lanes());
    for (int lane = 0; lane < engine.lanes(); ++lane)
      lanes[lane] = std::async(std::launch::async, drive, lane);
    for (auto& lane : lanes) lane.get();
  }

  /// The plans say which frames make a place, and expect_one_place() holds them to the rules.
  void check(int output) const {
    const Line nothing(layout().rows_of(output), NAN);
    const int places = layout().scan.places;
    std::vector<Line> picture;
    std::vector<const StreamFrame*> place;
    ResultHeaders headers;
    int results = 0;
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      SCOPED_TRACE("frame " + std::to_string(i));
      const OutputPlan& plan = plans_[i].outputs[output];
      FrameHeader own;
      own.tag = i;
      const auto header = headers.next(layout(), *tables_[0], plans_[i], output, own);
      const auto expect = [&](const std::vector<Line>& values) {
        expect_values(results_[i][output], values, layout().outputs[output].value);
        ++results;
      };
      const auto end_place = [&](int row, bool starts_picture) {
        expect_one_place(place, output);
        const std::vector<Line> values =
            combine_frames(place, layout(), tuning_of(*place.back()), output);
        if (!layout().has_picture(output)) {
          EXPECT_EQ(header.value().tag, place.back() - frames_.data());
          EXPECT_EQ(header.value().repeats(), layout().spans_frames(output) ? place.size() : 0);
          return expect(values);
        }
        if (starts_picture)
          picture.assign(std::size_t{1} * layout().result_channels(output) * places, nothing);
        for (std::size_t r = 0; r < values.size(); ++r) {
          const auto is_less = [](auto a, auto b) { return a.real() < b.real(); };
          picture[r / nothing.size() * places + row][r % nothing.size()] =
              *std::max_element(values[r].begin(), values[r].end(), is_less);
        }
      };
      if (plan.flushed.repeats > 0) end_place(plan.flushed.place, plan.flushed.starts_picture);
      if (layout().has_picture(output) && plan.flushes_picture) expect(picture);
      if (plan.takes_frame && plan.repeat == 0) place.clear();
      if (plan.takes_frame) place.push_back(&frames_[i]);
      if (plan.ends_place) end_place(plan.place, plan.starts_picture);
      if (layout().has_picture(output) && plan.ends_picture) expect(picture);
    }
    EXPECT_GT(results, 0);
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }

  FrameIdentity next_identity(FrameIdentity& newest) {
    if (one_in(10)) ++newest.generation;
    // A new sender goes on with the next number, so that nothing else gives it away.
    if (one_in(15)) ++newest.sender;
    if (!one_in(12)) {
      newest.number += one_in(8) ? 2 + random_() % 2 : 1;
      return newest;
    }
    FrameIdentity late = newest;
    late.number -= std::min<std::uint64_t>(late.number, random_() % 3);
    return late;
  }

  const Tuning& tuning_of(const StreamFrame& frame) const {
    return settings_[frame.identity.generation % 2].tuning;
  }

  void process(Engine& engine, int lane, std::size_t i, Turn* turn) {
    const StreamFrame& frame = frames_[std::min(i, frames_.size() - 1)];
    const Buffer input = engine.allocate(frame.spectra.bytes.size());
    std::memcpy(input.get(), frame.spectra.bytes.data(), frame.spectra.bytes.size());
    Job job{tables_[frame.identity.generation % 2],
            plans_[i].has_frame ? input.get() : nullptr,
            {},
            plans_[i],
            turn};
    std::vector<Buffer> memory;
    for (int output = 0; output < layout().output_count(); ++output) {
      memory.push_back(engine.allocate(layout().result_bytes(output)));
      std::memset(memory.back().get(), 0x55, layout().result_bytes(output));
      job.results.push_back(job.plan.gives_result(layout(), output) ? memory.back().get()
                                                                    : nullptr);
    }
    engine.process(lane, job);
    for (int output = 0; output < layout().output_count(); ++output) {
      results_[i].push_back(rows_of(memory[output].get(), layout(), output));
    }
  }

  void expect_one_place(const std::vector<const StreamFrame*>& place, int output) const {
    if (!layout().spans_frames(output)) return;
    const ScanShape& scan = layout().scan;
    EXPECT_GE(static_cast<int>(place.size()),
              scan.min_repeats > 0 ? scan.min_repeats : scan.repeats);
    for (std::size_t i = 1; i < place.size(); ++i) {
      const FrameIdentity& before = place[i - 1]->identity;
      const FrameIdentity& frame = place[i]->identity;
      EXPECT_GT(frame.number, before.number);
      EXPECT_EQ(frame.number / scan.repeats, before.number / scan.repeats);
      EXPECT_EQ(frame.sender, before.sender);
      EXPECT_EQ(frame.generation, before.generation);
    }
  }

  /// Each row is compared by itself, so that one wrong segment cannot hide among many.
  static void expect_values(const Rows& result, const std::vector<Line>& values, ValueKind kind) {
    ASSERT_EQ(result.size(), values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
      double difference = 0;
      double size = 0;
      for (std::size_t column = 0; column < values[row].size(); ++column) {
        const std::complex<double> expected = values[row][column];
        std::complex<double> got = result[row][column];
        if (kind == ValueKind::complex)
          got = {result[row][2 * column], result[row][2 * column + 1]};
        ASSERT_EQ(std::isnan(got.real()), std::isnan(expected.real())) << "row " << row;
        if (std::isnan(expected.real())) continue;
        if (is_angle(kind)) got = std::polar(std::abs(expected), got.real());
        difference += std::norm(got - expected);
        size += std::norm(expected);
      }
      ASSERT_LE(std::sqrt(difference), 1e-4 * std::sqrt(size)) << "row " << row;
    }
  }

  std::mt19937 random_;
  std::vector<Settings> settings_;  // The generations take these in turn.
  std::vector<std::shared_ptr<const Tables>> tables_;
  std::vector<StreamFrame> frames_;
  std::vector<FramePlan> plans_;  // The last has no frame.
  std::vector<std::vector<Rows>> results_;
};

TEST_P(EveryEngine, NeverJoinsSamplesThatWereNotNeighbours) {
  EngineOptions options = GetParam();
  const bool is_cpu = options.backend == Backend::cpu;
  if (!is_cpu) options.streams = 5;
  const std::vector<StreamJob> jobs = stream_jobs();
  for (unsigned seed = 0; seed < jobs.size() * (is_cpu ? 4 : emulated() ? 1 : 3); ++seed) {
    // The kernels are the same in all three memory modes, so those share the jobs.
    const std::size_t index = seed % jobs.size();
    if (emulated() && index % 3 + 1 != static_cast<std::size_t>(options.memory)) continue;
    // The later jobs differ only in what the fused kernel does, and the emulator compiles slowly.
    if (emulated() && !fused() && index > 2) continue;
    SCOPED_TRACE("job " + std::to_string(index) + ", seed " + std::to_string(seed));
    FaultyStream stream(jobs[index], seed);
    stream.run(*make_engine(stream.layout(), options));
    for (int output = 0; output < stream.layout().output_count(); ++output) {
      SCOPED_TRACE(stream.layout().outputs[output].name);
      stream.check(output);
    }
  }
}

/// Lists each result of places of four frames, as the frame that brings it and the frames in it.
std::string results_of_short_places(int min_repeats, const std::vector<FrameIdentity>& frames) {
  ScanShape scan{4};
  scan.min_repeats = min_repeats;
  ScanTracker tracker(scan);
  std::string text;
  const auto note = [&](const std::string& when, const OutputPlan& plan) {
    if (plan.flushed.repeats > 0) text += when + ":" + std::to_string(plan.flushed.repeats) + " ";
    if (plan.ends_place) text += when + ":" + std::to_string(plan.repeat + 1) + " ";
  };
  for (const FrameIdentity& frame : frames) note(std::to_string(frame.number), tracker.next(frame));
  note("stop", tracker.finish());
  return text + "lost " + std::to_string(tracker.counts().lost_places[0]);
}

TEST(ShortPlaces, GiveTheirMeanAsSoonAsNoMoreOfTheirFramesCanCome) {
  EXPECT_EQ(results_of_short_places(3, {{1}, {2}, {3}, {4}, {5}, {6}, {9}, {11}, {12}, {14}, {15}}),
            "3:3 9:3 15:3 lost 1");
  EXPECT_EQ(results_of_short_places(2, {{0}, {1}, {1}, {3}, {2}, {4}, {5}}), "3:3 stop:2 lost 0");
  EXPECT_EQ(results_of_short_places(1, {{0}, {7}, {11}, {16}}), "7:1 11:1 16:1 stop:1 lost 1");
}

TEST(ShortPlaces, ComeFromOneSideOfAReload) {
  const auto retuned = [](std::uint64_t number) { return FrameIdentity{number, 0, 0, 1}; };
  EXPECT_EQ(results_of_short_places(2, {{0}, {1}, retuned(2), retuned(3)}), "2:2 lost 0");
  EXPECT_EQ(results_of_short_places(2, {{0}, retuned(1), retuned(2), retuned(3)}), "3:3 lost 0");
}

TEST(ScanTracker, SeesAReloadThatALateFrameIsTheFirstToCarry) {
  EXPECT_EQ(results_of_short_places(0, {{4}, {5}, {2, 0, 0, 1}, {6, 0, 0, 1}, {7, 0, 0, 1}}),
            "lost 0");
}

}  // namespace
}  // namespace spectrad::test
