#include "daemon/publishers/file_publisher.hpp"

#include <spdlog/spdlog.h>

namespace spectrad {
namespace {

constexpr Seconds kReopenInterval{1};
/// A healthy disk can take a second for a write, and its recording must not be given up.
constexpr Seconds kShortestHang{2};
/// A sync may have to wait for other files' data too, and shows no progress meanwhile.
constexpr Seconds kLongestSyncStep{30};

/// Says what the last file lacks of the frames between the commands to start and to stop.
std::vector<std::string> warnings_of(const RecordingStatus& status) {
  const RecordingStatus::Totals& totals = status.totals;
  std::vector<std::string> warnings;
  if (totals.written == 0) warnings.emplace_back("the recording has no frames");
  if (totals.lost > 0) {
    warnings.push_back(fmt::format("the recording lacks {} of {} frames", totals.lost,
                                   totals.lost + totals.written));
  }
  if (totals.first_path != status.path) {
    warnings.push_back("the recording is in several files, and began in " + totals.first_path);
  }
  if (!status.side_file_error.empty()) warnings.push_back(status.side_file_error);
  return warnings;
}

}  // namespace

FilePublisher::FilePublisher(const PublisherContext& publisher_context, const Settings& all,
                             bool is_first, WriterThread::Closed on_failure)
    : Publisher(publisher_context),
      on_failure_(std::move(on_failure)),
      is_en_face_(settings().data != Data::spectra && all.layout.has_picture(settings().output)),
      gate_(all.layout.scan),
      status_(context().metrics.recording.read()),
      files_(settings(), all, !status_.path.empty(), progress_),
      queue_(settings(), context().metrics, nullptr, begin(is_first)),
      thread_([this] { serve(); },
              [this] {
                queue_.seal();
                context().metrics.recording.set(status_);
                context().metrics.clients = 0;
              },
              on_failure_) {}

/// Opens the first file if that is due, and returns whether the publisher is recording.
bool FilePublisher::begin(bool is_first) {
  if (!is_first) return status_.is_wanted;
  if (settings().on_full == OnFull::drop_oldest) {
    spdlog::warn(
        "{}.on_full is drop_oldest, so the recording will lose frames whenever the disk falls "
        "behind; block keeps them all",
        settings().key);
  }
  if (settings().recording.on_command) return false;
  try {
    open();
  } catch (const Error& error) {
    if (!settings().recording.optional) throw;
    fail(error.what(), true);
  }
  return true;
}

void FilePublisher::offer(const ProcessedFrame& frame) {
  const VolumeGate::Verdict verdict = gate_.judge(frame.spectra, payload_of(frame), is_en_face_);
  if (verdict.admits) Publisher::offer(frame);
  if (!verdict.completes) return;
  // Nobody waits for this answer, and a failure has been reported already.
  const auto log_warnings = [this](const RecordCommand::Outcome& outcome) {
    for (const std::string& warning : outcome.warnings) {
      spdlog::warn("{}: {}", settings().key, warning);
    }
  };
  queue_.push(RecordCommand{false, log_warnings, 0, true});
}

void FilePublisher::command(RecordCommand command) {
  if (!command.on || !queue_.is_on()) {
    gate_.limit_to(command.volumes);
  } else if (command.volumes > 0) {
    return command.answer({"", settings().key + " is already recording; stop it first"});
  }
  queue_.push(std::move(command));
}

void FilePublisher::add_check_to(Watchdog& watchdog, Seconds flush_timeout) {
  const Seconds limit = std::max(flush_timeout, kShortestHang);
  watchdog.add(
      {settings().recording.optional ? Watchdog::Part::optional_recording
                                     : Watchdog::Part::recording,
       fmt::format("{}: a write has made no progress for {:g} s", settings().key, limit.count()),
       [this] { return progress_.busy_for(); },
       [this, limit] {
         return files_.waits_for_sync() ? std::max(limit, kLongestSyncStep) : limit;
       },
       [this](bool hangs) { note_hang(hangs); }});
}

void FilePublisher::note_hang(bool hangs) {
  PublisherMetrics& metrics = context().metrics;
  metrics.hangs = hangs;
  if (!hangs) return;
  ++metrics.recording_failures;
  spdlog::error("{}: {}", settings().key, metrics.read_recording().error);
}

void FilePublisher::serve() {
  while (std::optional<FrameQueue::Item> item = queue_.wait_and_pop()) {
    const BusyTimer::Scope timed(&progress_);
    if (const auto* const command = std::get_if<RecordCommand>(&*item)) {
      command->on ? start(*command) : stop(*command);
    } else {
      write(std::get<Payload>(*item));
    }
  }
  const BusyTimer::Scope timed(&progress_);
  close();
  if (!counts_volumes_ || !status_.is_wanted) return;
  // After a reconfiguration the volumes are others, so the recording does not go on.
  spdlog::warn("{}: {} ends before its last volume does", settings().key, status_.path);
  status_.is_wanted = false;
  if (status_.state == State::recording) report(State::idle);
}

void FilePublisher::write(Payload& outgoing) {
  FrameHeader& header = outgoing.header;
  status_.totals.lost += header.dropped;
  header.dropped += std::exchange(lost_, 0);
  try {
    if (status_.state != State::failed || Clock::now() >= next_try_) {
      header.published_ns = monotonic_ns();
      files_.write(outgoing, {settings().stall_timeout, &context().give_up, &progress_});
      // Only a frame that is written shows that a failure is over.
      if (status_.state != State::recording || status_.path != files_.path()) announce();
      if (status_.side_file_error != files_.side_file_error()) report(State::recording);
      ++status_.totals.written;
      return context().note_sent(outgoing, monotonic_ns());
    }
  } catch (const std::exception& error) {
    fail(error.what(), settings().recording.optional);
    if (!status_.is_wanted) {
      queue_.switch_off();
      on_failure_(error.what());
    }
  }
  lost_ = header.dropped + 1;
  ++status_.totals.lost;
  ++context().metrics.abandoned;
}

void FilePublisher::start(const RecordCommand& command) {
  if (!status_.is_wanted) {
    lost_ = 0;
    status_.totals = {};
    counts_volumes_ = command.volumes > 0;
  }
  try {
    if (!files_.is_open()) open();
  } catch (const std::exception& error) {
    // An optional recording that was already on goes on trying.
    fail(error.what(), status_.is_wanted && settings().recording.optional);
    if (!status_.is_wanted) queue_.switch_off();
    return command.answer({"", error.what()});
  }
  command.answer({status_.path});
}

void FilePublisher::stop(const RecordCommand& command) {
  const bool was_wanted = status_.is_wanted;
  close(command.ends_volume);
  status_.is_wanted = false;
  if (status_.state == State::failed) {
    report(State::failed, status_.error);
    return command.answer({status_.path, "the recording had failed: " + status_.error});
  }
  if (!was_wanted) return command.answer({"", settings().key + " is not recording"});
  report(State::idle);
  spdlog::info("{}: {} is complete", settings().key, status_.path);
  command.answer({status_.path, "", warnings_of(status_)});
}

void FilePublisher::open() {
  files_.open();
  announce();
}

void FilePublisher::close(bool ends_volume) try {
  if (ends_volume) files_.end_volume();
  files_.close();
} catch (const std::exception& error) {
  fail(error.what(), settings().recording.optional);
  if (!status_.is_wanted) on_failure_(error.what());
}

void FilePublisher::announce() {
  status_.is_wanted = true;
  status_.path = files_.path();
  if (status_.totals.first_path.empty()) status_.totals.first_path = status_.path;
  report(State::recording);
  spdlog::info("{}: recording to {}", settings().key, status_.path);
}

void FilePublisher::fail(const std::string& why, bool tries_again) {
  if (status_.state != State::failed) {
    ++context().metrics.recording_failures;
    if (tries_again)
      spdlog::error("{}: {}; it is optional, and is tried again", settings().key, why);
  }
  status_.is_wanted = tries_again;
  next_try_ = after(kReopenInterval);
  report(State::failed, why);
}

void FilePublisher::report(State state, const std::string& error) {
  status_.state = state;
  status_.error = error;
  if (state == State::recording) status_.side_file_error = files_.side_file_error();
  context().metrics.clients = state == State::recording ? 1 : 0;
  context().metrics.recording.set(status_);
}

}  // namespace spectrad
