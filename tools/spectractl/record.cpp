#include <spdlog/spdlog.h>

#include <cmath>
#include <csignal>
#include <iostream>

#include "common/base/progress.hpp"
#include "common/base/text.hpp"
#include "common/base/wait.hpp"
#include "spectrad/client.hpp"
#include "tools/spectractl/commands.hpp"
#include "tools/spectractl/flags.hpp"
#include "tools/spectractl/recording_flags.hpp"
#include "tools/spectractl/tally.hpp"

namespace spectrad::ctl {
namespace {

RecordingLayout received_layout(const FrameHeader& header, const Settings& settings,
                                const RecordingFormat& format, const PublisherChoice& publisher) {
  // Bins that run past the FFT's size were counted back from it.
  const bool wraps =
      header.first_bin + header.columns > header.fft_size && !header.has(ResultFlag::projected);
  const auto first_bin = static_cast<int>(header.first_bin - (wraps ? header.fft_size : 0));
  RecordingLayout layout{
      {"|u1", {header.payload_bytes}}, header, first_bin, settings.axis, publisher.output};
  if (header.has(ResultFlag::averaged)) layout.lines_in_row = 0;
  if (header.type == ValueType::spectra) layout.volume = volume_of(settings.layout.scan);
  if (const PublisherSettings* sender = publisher.sender_of(header, settings)) {
    layout = layout_of_results(settings.layout, sender->output, settings.axis);
    layout.output = publisher.output;
    layout.every = sender->every;
  }
  try {
    layout.frame = received_array(header, settings.layout.frame);
  } catch (const Error&) {
    if (format.container == Container::npy) throw;  // Other containers need no type.
  }
  return layout;
}

/// A client's settings have no tuning, so this comes from their text.
std::int64_t scan_offset_of(const Settings& settings) {
  return std::llround(parse_number(settings.document["scan"]["offset"].text).value_or(0));
}

/// Only a picture of floats tells a lost place from a dark one.
std::uint64_t count_lost_places(const FrameHeader& header, const std::byte* payload) {
  if (!is_en_face(header) || header.type != ValueType::f32) return 0;
  const auto* const values = reinterpret_cast<const float*>(payload);
  std::uint64_t lost = 0;
  for (std::size_t row = 0; row < header.rows; ++row) {
    lost += std::isnan(values[row * header.columns]);
  }
  return lost;
}

/// Saves frames, and counts what is missing among them.
class Recorder {
 public:
  Recorder(Recording::Options options, const Settings& settings, const PublisherChoice& publisher)
      : options_(std::move(options)),
        settings_(settings),
        publisher_(publisher),
        scan_offset_(scan_offset_of(settings)) {}

  void add(FrameHeader header, const std::byte* payload) {
    check_can_hold(options_, header.type);
    header.header_bytes = sizeof header;  // Any extra header bytes were skipped on the way in.
    if (!recording_) {
      recording_.emplace(options_, received_layout(header, settings_, options_.format, publisher_));
    }
    recording_->write(header, payload, {}, {numbers_.unwrap(header).sequence, {}, scan_offset_});
    tally.add(header);
    lost_places += count_lost_places(header, payload);
  }

  /// Makes the next frame replace all earlier ones. What went into a pipe stays, as a short volume.
  void start_over() {
    if (!can_have_side_files(options_.path)) return;
    recording_.reset();
    options_.overwrite.allowed = true;
    tally = {};
  }

  void end_volume() {
    if (recording_) recording_->end_volume();
  }

  /// Syncs what has been recorded.
  void finish() {
    if (recording_) recording_->finish();
  }

  Tally tally;
  std::uint64_t lost_places = 0;

 private:
  Recording::Options options_;
  const Settings& settings_;
  const PublisherChoice& publisher_;
  std::int64_t scan_offset_;
  StreamUnwrapper numbers_;
  std::optional<Recording> recording_;  // Created at the first frame, which gives the shape.
};

struct RecordLimits {
  void add_flags(CommandLine& line) {
    line.option("frames,n", "N", frames,
                "stop after so many; by default, at Ctrl-C or the stream's end")
        .option("seconds", "N", seconds, "stop after so long")
        .option("volumes", "N", volumes, "wait for a volume to begin, and stop after so many")
        .flag("strict", strict,
              "fail if a frame is missing or it ends early; the recording is kept");
  }

  void check() const {
    require_in_range("--frames", static_cast<double>(frames));
    require_in_range("--seconds", seconds);
    require_in_range("--volumes", static_cast<double>(volumes));
    if (frames > 0 && volumes > 0) throw bad_call("give --frames or --volumes, not both");
  }

  std::int64_t frames = 0;
  double seconds = 0;
  std::int64_t volumes = 0;
  bool strict = false;
};

std::optional<VolumeWindow> window_for(const RecordLimits& limits, const Settings& settings,
                                       const SettingsOrigin& origin) {
  if (limits.volumes == 0) return std::nullopt;
  if (settings.layout.scan.places == 0) {
    if (!origin.file.empty()) throw bad_call("--volumes: scan.places is 0, so there are none");
    spdlog::info("with no --config to give scan.places, a volume ends when the next begins");
  }
  return VolumeWindow(limits.volumes, settings.layout.scan);
}

void require_all(const RecordLimits& limits, const Recorder& recorder,
                 const std::optional<VolumeWindow>& window) {
  const Tally& tally = recorder.tally;
  const std::uint64_t due = window ? window->frames_due() : limits.frames;
  if (const auto missing = std::max(tally.missing(), due - std::min(due, tally.frames))) {
    throw fault("--strict: the recording lacks {} of {} frames", missing, tally.frames + missing);
  }
  if (recorder.lost_places > 0)
    throw fault("--strict: the pictures lack {} places", recorder.lost_places);
  if (window && window->volumes() < static_cast<std::uint64_t>(limits.volumes)) {
    throw fault("--strict: the recording has {} of {} volumes", window->volumes(), limits.volumes);
  }
}

}  // namespace

void record(const Arguments& arguments) {
  PublisherChoice publisher;
  RecordingFlags file;
  RecordLimits limits;
  bool spectra = false;
  Target target;
  CommandLine line(
      "spectractl record [URL] --output FILE [options]\n\nSaves frames from a publisher.");
  publisher.add_flags(line);
  line.flag("spectra", spectra, "take the settings' publisher of spectra, not that of magnitudes");
  file.add_flags(line);
  limits.add_flags(line);
  target.add_flags(line);
  if (!line.parse(arguments)) return;
  limits.check();
  const Recording::Options options = file.options();
  const auto wanted =
      limits.frames > 0 ? std::optional<std::uint64_t>(limits.frames) : std::nullopt;

  const Settings settings = target.settings_in_effect();
  check_is_not_in_use(options.path, settings);
  std::optional<VolumeWindow> window = window_for(limits, settings, target.origin);
  Receiver receiver(publisher.address(settings, spectra ? Data::spectra : Data::magnitudes),
                    target.wait());
  const Signals interrupt{SIGINT, SIGTERM};
  const Deadline deadline = limits.seconds > 0 ? after(Seconds(limits.seconds)) : kNever;
  Recorder recorder(options, settings, publisher);
  const Tally& tally = recorder.tally;
  const auto has_all = [&] { return window ? window->is_complete() : tally.frames == wanted; };
  for (ProgressLine progress("frames");
       !has_all() && !receiver.ended() && Clock::now() < deadline && !interrupt.take();) {
    std::optional<ReceivedFrame> frame;
    try {
      frame = receiver.receive(kSignalPollInterval);
    } catch (const Error& error) {
      recorder.finish();
      throw fault("{}; {} frames were recorded before that", error.what(), tally.frames);
    }
    if (!frame) continue;
    FrameHeader header = frame->header();
    if (spectra && header.type != ValueType::spectra) {
      throw bad_call("that publisher sends magnitudes; the daemon needs one with data: spectra");
    }
    if (window) {
      const VolumeWindow::Verdict verdict = window->judge(header);
      if (verdict == VolumeWindow::Verdict::false_start) recorder.start_over();
      if (verdict != VolumeWindow::Verdict::inside) continue;
      if (tally.frames == 0) header.dropped = 0;  // Drops before the first volume do not count.
    }
    recorder.add(header, frame->data());
    progress.show(tally.frames, wanted);
  }

  const bool lacks_time = limits.seconds > 0 && !has_all() && Clock::now() < deadline;
  if (window && window->is_complete()) recorder.end_volume();
  recorder.finish();
  if (tally.frames > 0) {
    std::cerr << fmt::format("recorded {} frames of {} x {} to {}; dropped {}, skipped {}\n",
                             tally.frames, tally.last->rows, tally.last->columns, options.path,
                             tally.dropped, tally.missing() - tally.dropped);
  }
  const bool lacks_volumes =
      window && window->volumes() < static_cast<std::uint64_t>(limits.volumes);
  if (receiver.ended() && (tally.frames < wanted.value_or(1) || lacks_volumes || lacks_time)) {
    throw fault("the daemon closed the connection after {} frames", tally.frames);
  }
  if (tally.frames == 0 && (limits.strict || Clock::now() >= deadline)) {
    throw fault(window ? "no volume began" : "no frame came");
  }
  if (!limits.strict) return;
  require_all(limits, recorder, window);
  if (lacks_time) throw fault("--strict: the recording was stopped before {:g} s", limits.seconds);
}

}  // namespace spectrad::ctl
