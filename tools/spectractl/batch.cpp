#include "tools/spectractl/batch.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <thread>
#include <utility>

#include "common/base/errors.hpp"
#include "common/base/progress.hpp"
#include "common/base/text.hpp"
#include "common/base/thread.hpp"
#include "config/settings/recorded_settings.hpp"
#include "tools/spectractl/relay.hpp"

namespace spectrad::ctl {
namespace {

enum BatchStage : std::size_t { kReading, kComputing, kSaving, kBatchStages };

/// Marks the other outputs as unused, so that they get no memory.
Layout using_only(Layout layout, OutputSet outputs) {
  for (int i = 0; i < layout.output_count(); ++i) layout.outputs[i].used = outputs[i];
  return layout;
}

/// One lane is enough, since a GPU takes a frame sooner than a file gives or takes one.
EngineOptions options_for_files(EngineOptions options) {
  options.streams = 1;
  options.slices = std::max(options.slices, 1);
  if (options.waiting == Waiting::automatic) options.waiting = Waiting::sleep;
  return options;
}

/// Each stage needs a slot. Small frames get more, so that a thread seldom has to wake another.
std::size_t count_slots(std::size_t slot_bytes, std::optional<std::uint64_t> frames) {
  constexpr std::size_t kRingBytes = 4 << 20;
  const auto slots = std::clamp<std::size_t>(kRingBytes / slot_bytes, kBatchStages, 64);
  return std::clamp<std::size_t>(frames.value_or(slots), 1, slots);
}

}  // namespace

Batch::Batch(BatchInput& input, int output, OutputSet others)
    : input_(input),
      total_frames_(input.total_frames()),
      output_(output),
      computed_(others.set(output)),
      layout_(using_only(input.settings().layout, computed_)),
      engine_(make_engine(layout_, options_for_files(input.settings().engine))) {
  // Code that does not compile is refused now, before an earlier result is overwritten.
  prepare_tables(*engine_, layout_, input.settings().tuning);
  const std::size_t spectra_bytes = layout_.frame.bytes();
  const std::size_t result_bytes = layout_.result_bytes(output);
  while (slots_.size() < count_slots(spectra_bytes + result_bytes, total_frames_)) {
    slots_.push_back({engine_->allocate(spectra_bytes), engine_->allocate(result_bytes)});
  }
  for (int i = 0; i < layout_.output_count(); ++i) {
    const bool is_unsaved = computed_[i] && i != output;
    unsaved_results_.push_back(engine_->allocate(is_unsaved ? layout_.result_bytes(i) : 1));
  }
}

bool Batch::read(Slot& slot) {
  std::optional<BatchInput::Frame> frame = input_.read(slot.spectra.get(), stop_);
  if (!frame) {
    has_read_all_ = !stop_.is_raised();
    return false;
  }
  tally_.add(frame->header);
  slot.frame = std::move(*frame);
  return true;
}

void Batch::compute(Slot& slot, const std::byte* spectra, const FramePlan& plan) {
  Job job{tables_, spectra, {}, plan};
  for (int i = 0; i < layout_.output_count(); ++i) {
    const Buffer& result = i == output_ ? slot.result : unsaved_results_[i];
    job.results.push_back(plan.gives_result(layout_, i) ? result.get() : nullptr);
  }
  FrameHeader header = slot.frame.header;
  describe_run(*engine_, engine_->process(0, job), plan, header);
  slot.result_header = result_headers_.next(layout_, *tables_, plan, output_, header);
}

void Batch::compute_frame(Slot& slot) {
  const auto& [header, number, settings] = slot.frame;
  if (settings != last_frame_.settings)
    tables_ = prepare_tables(*engine_, layout_, settings->tuning);
  const auto earlier_settings = std::exchange(last_frame_, slot.frame).settings;
  const FrameIdentity identity{number, tables_->scan_offset(), header.stream_id, header.generation};
  compute(slot, slot.spectra.get(), planner_.plan(identity, computed_));
  // A short place is brought out by the next frame, but keeps the settings of its own frames.
  if (slot.result_header && slot.result_header->generation != header.generation) {
    slot.frame.settings = earlier_settings;
  }
}

void Batch::save_result(const Slot& slot, const Save& save) {
  if (!slot.result_header) return;
  save(*slot.result_header, slot.result.get(), slot.frame);
  ++results_;
}

/// Shows the progress until `done` is raised. Returns the signal that stopped the reading, if any.
std::optional<int> Batch::watch(const Wakeup& done) {
  std::optional<int> signal;
  ProgressLine progress("frames");
  do {
    if (const std::optional<int> taken = signals_.take()) {
      signal = signal.value_or(*taken);
      stop_.raise();
    }
    progress.show(frames_done_, total_frames_);
  } while (!wait_for(signals_.fd(), POLLIN, &done, after(Seconds(0.1))).raised);
  return signal;
}

void Batch::run_stages(const Save& save) {
  Relay<kBatchStages> relay(slots_.size());
  std::array<std::exception_ptr, kBatchStages> failures;
  const Wakeup done;
  const auto run_stage = [&](std::size_t stage) {
    try {
      for (; const auto index = relay.take(stage); relay.pass(stage)) {
        Slot& slot = slots_[*index];
        if (stage == kReading && !read(slot)) break;
        if (stage == kComputing) compute_frame(slot);
        if (stage == kSaving) {
          save_result(slot, save);
          ++frames_done_;
        }
      }
    } catch (const std::exception&) {
      failures[stage] = std::current_exception();
    }
    relay.leave(stage);
    if (stage == kSaving) done.raise();
  };

  std::vector<std::thread> threads;
  const auto join = [&] {
    stop_.raise();  // After a failure, the reading thread may still wait for a pipe.
    relay.leave(kSaving);
    for (std::thread& thread : threads) thread.join();
  };
  std::optional<int> signal;
  try {
    threads.reserve(kBatchStages);
    for (std::size_t stage = 0; stage < kBatchStages; ++stage) {
      threads.push_back(start_thread("reading, computing and saving", run_stage, stage));
    }
    signal = watch(done);
  } catch (const std::exception&) {
    join();
    throw;
  }
  join();
  stop_.clear();

  const bool is_whole = (has_read_all_ || frames() == total_frames_) && frames_done_ == frames();
  if (signal && !is_whole) {
    throw make_error(*signal == SIGINT ? Cause::interrupted : Cause::terminated,
                     "stopped after {} frames, before the file's end", frames_done_.load());
  }
  for (const BatchStage stage : {kSaving, kComputing, kReading}) {
    if (failures[stage]) std::rethrow_exception(failures[stage]);
  }
}

void Batch::run(const Save& save) {
  run_stages(save);
  if (frames() > 0 && layout_.scan.groups_frames()) {
    // A last run with no frame brings out the place or the en-face picture that is still open.
    Slot& slot = slots_.front();
    slot.frame = last_frame_;
    compute(slot, nullptr, planner_.finish());
    save_result(slot, save);
  }
  warn_of_losses();
  if (frames() == 0) throw fault("the input ended before its first whole frame");
  if (results_ == 0) {
    const ScanShape& scan = layout_.scan;
    throw fault("{} frames gave no result, since no place has {} ({})", frames(),
                scan.min_repeats > 0 ? "scan.min_repeats" : "all of scan.repeats",
                scan.min_repeats > 0 ? scan.min_repeats : scan.repeats);
  }
}

void Batch::warn_of_losses() const {
  if (const std::uint64_t missing = tally_.missing()) {
    spdlog::warn("the recording lacks {} frames, so results that need them are missing", missing);
  } else if (layout_.scan.groups_frames()) {
    const ScanCounts& counts = planner_.counts();
    const auto& lost = counts.lost_places;
    if (const auto places = std::accumulate(lost.begin(), lost.end(), std::uint64_t{0})) {
      spdlog::warn("{} places lack some of their scan.repeats frames", places);
    }
    if (counts.partial_volumes > 0) {
      spdlog::warn("{} volumes lack some of their scan.places", counts.partial_volumes);
    }
  }
}

void Batch::record(const Recording::Options& options) {
  Recording recording(options, layout_of_results(layout_, output_, input_.settings().axis));
  WriteLimits limits;
  limits.give_up = &stop_;
  constexpr std::uint64_t kSyncBytes = 16 << 20;
  std::uint64_t unsynced_bytes = 0;
  try {
    run([&](const FrameHeader& header, const std::byte* payload, const BatchInput::Frame& frame) {
      const Settings& settings = *frame.settings;
      recording.write(header, payload, limits,
                      {frame.number, [&] { return config::to_recorded(settings); },
                       settings.tuning.scan_offset});
      // The disk then works while the input is read, and not only after that.
      unsynced_bytes += header.payload_bytes;
      if (unsynced_bytes < kSyncBytes) return;
      unsynced_bytes = 0;
      recording.begin_sync();
    });
  } catch (const Error& error) {
    if (results_ == 0) {
      remove_empty_recording(options.path);
      throw;
    }
    recording.finish();
    throw make_error(error.cause(), "{}; {} keeps the {} results before that", error.what(),
                     options.path, results_);
  }
  recording.finish();
}

int find_output(const Layout& layout, const std::string& name) {
  if (const auto index = layout.find_output(name)) return *index;
  std::string names;
  for (const OutputShape& shape : layout.outputs) names += (names.empty() ? "" : ", ") + shape.name;
  throw bad_call("--from: there is no output {}; the pipeline has {}", in_quotes(name), names);
}

}  // namespace spectrad::ctl
