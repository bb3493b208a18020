#include "config/settings/background_recording.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "config/settings/file_defaults.hpp"
#include "config/settings/path_keys.hpp"
#include "config/settings/sections.hpp"
#include "offline/files/file_feed.hpp"
#include "offline/files/file_form.hpp"
#include "offline/files/file_pattern.hpp"
#include "offline/files/input_file.hpp"
#include "pipeline/buffer.hpp"
#include "pipeline/unpack.hpp"

namespace spectrad::config {

MeanLine::MeanLine(const FrameShape& frame)
    : frame_(frame), values_(frame.kept_values()), sums_(values_.size() * frame.kept_channels()) {}

void MeanLine::add(std::byte* spectra) {
  const OutputView lines = frame_.kept_lines_of(spectra);
  for (int line = 0; line < frame_.kept_lines(); ++line) {
    for (int channel = 0; channel < frame_.kept_channels(); ++channel) {
      unpack_line({frame_, channel}, lines.row(line), values_.data());
      double* const sums = &sums_[channel * values_.size()];
      std::transform(values_.begin(), values_.end(), sums, sums, std::plus<>());
    }
  }
  ++frames_;
}

Curve MeanLine::curve(const std::string& source) const {
  Curve mean = sums_;
  for (double& sum : mean) sum /= static_cast<double>(frames_ * frame_.kept_lines());
  const auto bad =
      std::find_if(mean.begin(), mean.end(), [](double value) { return !std::isfinite(value); });
  if (bad != mean.end()) {
    const auto value = (bad - mean.begin()) % frame_.kept_values();
    throw bad_settings("{} has a NaN or an infinity at sample {}", source,
                       frame_.first_sample() + value / components_of(frame_.format));
  }
  return mean;
}

namespace {

constexpr std::uint64_t kMaxRecordingBytes = std::uint64_t{4} << 30;

/// A background is read again at each reload, which a pipe could not serve.
std::optional<Framing> framing_of_recording(const std::string& path, std::uint64_t offset) {
  const InputFile first(matching_files(path).front());
  if (!first.size()) throw bad_settings("{} is a pipe or a device, not a recording", path);
  if (starts_as_native(first.peek(offset, sizeof(FrameHeader)))) return Framing::native;
  return std::nullopt;
}

/// A mean needs only lines like the source's. So an array may have its own number of them, and may
/// be floats where the source is integers, or the reverse.
FrameShape frame_of_recording(const std::string& pattern, const FileFeed::Options& options,
                              const FrameShape& source) try {
  const std::vector<std::string> paths = matching_files(pattern);
  if (!source.is_bare() ||
      !FileForm::of(paths.front(), options.framing, options.offset, false).is_array) {
    return source;
  }
  const ArrayChoice& choice = options.array;
  const ArrayInfo info =
      open_array({paths.front(), choice.dataset, choice.key_prefix, options.offset})->info();
  const auto fill_in = [&](const FrameShape& frame, const LeftOut& left_out) {
    return ArrayFrames(info, choice, frame).fill_in(left_out, kMaxLines);
  };
  FrameShape frame = source;
  // A WAV's floats have another scale than its codes, and floats cannot be shifted or masked.
  if (info.convention != ArrayInfo::Convention::stream && source.shift == 0 && !source.bits &&
      components_of(source.format) == 1 && !info.type.is_complex()) {
    const SampleFormat own = fill_in(frame, {false, false, true}).format;
    const bool has_floats = own == SampleFormat::f32le || source.format == SampleFormat::f32le;
    if (has_floats && components_of(own) == 1) frame.format = own;
  }
  if (paths.size() == 1 && options.frames == 0 && !source.keep_lines) {
    const std::uint64_t lines = fill_in(frame, {true, false, false}).lines;
    if (lines > 0 && lines <= kMaxFrameBytes / frame.line_bytes())
      frame.lines = static_cast<int>(lines);
  }
  return frame;
} catch (const Error&) {
  return source;  // Reading the file says what is wrong with it.
}

Curve mean_line(FileFeed& feed, const FrameShape& frame, const std::string& path) {
  const Buffer spectra = allocate_host(frame.bytes());
  MeanLine mean(frame);
  for (const Wakeup never; feed.read(spectra.get(), never);) mean.add(spectra.get());
  if (mean.frames() == 0) throw bad_settings("{} holds no whole frame", path);
  return mean.curve(path);
}

}  // namespace

Curve read_mean_of_recording(const Setting& setting, const FrameShape& source) {
  const std::string key_prefix = setting.key() + ".";
  FileFeed::Options options;
  options.key_prefix = key_prefix.c_str();
  options.array.key_prefix = key_prefix;
  if (setting.is_map()) {
    options.array = read_array_choice(setting);
    read_into(setting["offset"], options.offset);
    read_into(setting["frames"], options.frames);
  }
  const std::string path = read_path(setting);
  return setting.refuse_on_error([&] {
    options.framing = framing_of_recording(path, options.offset);
    const FrameShape frame = frame_of_recording(path, options, source);
    FileFeed feed(path, frame, options);
    if (const std::uint64_t bytes = feed.total_frames().value() * frame.bytes();
        bytes > kMaxRecordingBytes) {
      throw bad_settings("{} holds {} of frames; the limit is 4 GiB", path, format_bytes(bytes));
    }
    if (feed.warning()) setting.warn(*feed.warning());
    return mean_line(feed, frame, path);
  });
}

}  // namespace spectrad::config
