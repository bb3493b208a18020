#include "tools/spectractl/calibrate_input.hpp"

#include <spdlog/spdlog.h>

#include <charconv>
#include <filesystem>
#include <iostream>

#include "common/base/errors.hpp"
#include "common/base/progress.hpp"
#include "common/base/text.hpp"
#include "config/settings/named_files.hpp"
#include "offline/calibration/calibration.hpp"

namespace spectrad::ctl {
namespace {

void check_can_calibrate(const Layout& layout) {
  const FrameShape& shape = layout.frame;
  if (components_of(shape.format) != 1) {
    throw bad_settings(
        "frame.format: calibrate takes real spectra; for I/Q, use background: frame_mean");
  }
  constexpr int kMaxChannels = 32;
  if (shape.kept_channels() > kMaxChannels) {
    throw bad_settings("frame.channels: calibrate takes up to {}; choose one with frame.channel",
                       kMaxChannels);
  }
  if (layout.has_segments()) {
    throw bad_settings("calibrate takes whole lines, so no pipeline.hop or pipeline.taps");
  }
  if (std::min(shape.kept_samples(), layout.resampled_samples()) < kMinCalibrationSamples) {
    throw bad_settings("frame.samples: calibrate needs {} or more", kMinCalibrationSamples);
  }
}

/// Returns -1 unless the whole text is a number.
int parse_bin(std::string_view text) {
  int bin = -1;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), bin);
  return parsed.ptr == text.data() + text.size() ? bin : -1;
}

int scale_bin(int bin, int from_size, int to_size) {
  return static_cast<int>((std::int64_t{bin} * to_size + from_size / 2) / from_size);
}

DepthRange parse_depths(std::string_view text, const Layout& layout) {
  constexpr int kMinBins = 16;
  const std::size_t colon = text.find(':');
  const int first = parse_bin(text.substr(0, colon));
  const int end = colon == std::string_view::npos ? -1 : parse_bin(text.substr(colon + 1));
  if (first < 0 || end <= first || end > layout.fft_size / 2) {
    throw bad_call("--depth: expected FIRST:END, with 0 <= FIRST < END <= {}, got {}",
                   layout.fft_size / 2, in_quotes(text));
  }
  const int samples = layout.resampled_samples();
  const DepthRange range{scale_bin(first, layout.fft_size, samples),
                         std::min(scale_bin(end, layout.fft_size, samples), samples / 2)};
  if (range.size() < kMinBins) {
    throw bad_call("--depth: {} is too narrow to judge; give {} bins or more", text,
                   scale_bin(kMinBins, samples, layout.fft_size));
  }
  return range;
}

}  // namespace

void CalibrationFlags::add_flags(CommandLine& line) {
  line.operands(recording, 1)
      .option("output,o", "FILE", output, "write the given settings, with the changes made, here")
      .option("background,b", "FILE", background,
              "where the curve goes: background.txt, or NAME.background.txt for --output NAME.yaml")
      .flag("overwrite", overwrite.allowed, "replace files that exist")
      .option("depth", "FIRST:END", depth, "the bins to judge, instead of those it finds")
      .option("frames,n", "N", frames, "read only so many, as before a trailer")
      .flag("print-config", print_config, "print the whole settings with the changes made");
  file.add_flags(line);
  line.settings(origin);
}

CalibrationInput::CalibrationInput(CalibrationFlags given) : flags(std::move(given)) {
  if (flags.background.empty()) {
    flags.background =
        flags.output.empty()
            ? "background.txt"
            : std::filesystem::path(flags.output).replace_extension("background.txt").native();
  }
  require_in_range("--frames", static_cast<double>(flags.frames));
  const bool has_recording = !flags.recording.empty();
  SpectraPath spectra = flags.file.applied_to(has_recording ? flags.recording.front() : "");
  if (has_recording) flags.origin.spectra = spectra;
  settings = load_settings(flags.origin);
  log_warnings(settings);
  check_can_calibrate(settings.layout);
  if (!flags.depth.empty()) depths = parse_depths(flags.depth, settings.layout);

  const SourceSettings& source = settings.source;
  if (!has_recording) {
    if (!source.url.is_file()) throw bad_call("a recording is needed (see --help)");
    spectra.pattern = source.url.path;
  }
  path = spectra.pattern;
  // The settings' own source is read as the daemon would. Where that is no file, an offset can only
  // be meant for the recording.
  std::error_code missing;
  const bool is_source =
      !has_recording || std::filesystem::equivalent(path, source.url.path, missing);
  if (spectra.offset == 0 && (is_source || !source.url.is_file())) spectra.offset = source.offset;
  if (!spectra.framing && is_source && (!has_recording || source.framing != Framing::raw))
    spectra.framing = source.framing;
  options = file_options_of(settings, spectra);
  options.frames =
      flags.frames == 0 && is_source ? source.frames : static_cast<std::uint64_t>(flags.frames);
  if (has_recording) options.key_prefix = "--";
  if (!flags.output.empty()) check_can_write("--output", flags.output);
}

void CalibrationInput::check_can_write(const char* flag, const std::string& file) const {
  // A calibration may well replace the curves that the settings name.
  FilesInUse files;
  files.add_recordings(path, "the recording itself");
  if (!flags.origin.file.empty()) files.add(flags.origin.file, "the settings file");
  add_files_of_daemon(files, settings);
  if (std::string_view(flag) == "--output") {
    files.add_inputs_of(settings);
  } else if (!flags.output.empty()) {
    files.add(flags.output, "the file of --output");
  }
  if (const auto use = files.use_of(file)) throw bad_call("{} is {}", flag, *use);
  check_can_create(file, flags.overwrite);
}

Channels CalibrationInput::read_lines(config::MeanLine* mean) const {
  constexpr std::uint64_t kMaxValues = 1 << 23;
  const FrameShape& shape = settings.layout.frame;
  FileFeed feed(path, shape, options);
  if (feed.warning()) spdlog::warn("{}", *feed.warning());
  const std::uint64_t most = kMaxValues / shape.kept_samples() / shape.kept_channels();
  const std::uint64_t total = feed.total_frames().value_or(0) * shape.kept_lines();
  const double share = total > most ? 1.0 * most / total : 1;

  const Wakeup never;
  ProgressLine progress("frames");
  const Buffer frame = allocate_host(shape.bytes());
  Channels channels(shape.kept_channels(), LineSet(shape.kept_samples()));
  std::uint64_t taken = 0;
  for (std::uint64_t seen = 0;
       (taken < most || mean != nullptr) && feed.read(frame.get(), never);) {
    if (mean != nullptr) mean->add(frame.get());
    const bool has_room = taken < most;
    for (int line = 0; line < shape.kept_lines(); ++line) {
      if (taken >= share * ++seen || !has_room) continue;
      for (int channel = 0; channel < shape.kept_channels(); ++channel)
        channels[channel].add_line(shape, frame.get(), line, channel);
      ++taken;
    }
    progress.show(seen / shape.kept_lines(), feed.total_frames());
  }
  if (taken == 0) throw bad_settings("{} holds no whole frame", path);
  warn_of_leftover(feed);
  return channels;
}

Channels CalibrationInput::read_usable_lines() const {
  Channels channels = read_lines();
  const int all = count_lines(channels);
  for (LineSet& lines : channels) {
    lines = lines.unsaturated();
    if (lines.size() == 0)
      throw bad_settings("every line of the recording holds a NaN or infinity");
  }
  if (const int left_out = all - count_lines(channels); left_out > 0)
    std::cerr << "saturated lines left out: " << left_out << '\n';
  return channels;
}

int CalibrationInput::own_bin(int bin) const {
  return scale_bin(bin, settings.layout.resampled_samples(), settings.layout.fft_size);
}

std::string CalibrationInput::format_depths(const DepthRange& range) const {
  return fmt::format("{}:{}", own_bin(range.first), own_bin(range.end));
}

}  // namespace spectrad::ctl
