#include "config/settings/named_curves.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <cmath>

#include "common/base/small_file.hpp"
#include "config/curves/curve_file.hpp"
#include "config/curves/curve_text.hpp"
#include "config/settings/background_recording.hpp"
#include "config/settings/path_keys.hpp"

namespace spectrad::config {
namespace {

/// Fills in how a file that is given as a map is to be read.
void read_file_keys(const Setting& setting, CurveRequest& request) {
  if (setting["dataset"].given()) request.dataset = setting["dataset"].text();
  const Setting column = setting["column"];
  const Setting type = setting["type"];
  if (column.given() && type.given()) {
    column.refuse("it does not go with " + type.key() + ": bare binary values have no columns");
  }
  if (type.given()) {
    if (!type.word()) type.expected();
    request.type = value_named(kBinaryTypes, type.text());
  }
  if (!column.given()) return;
  const bool is_for_each = column.is_list() && request.channels > 1;
  for (const Setting& entry : is_for_each ? column.entries() : std::vector{column}) {
    const std::string accepted = "a heading or a number from 0; put quotes around [ ] and #";
    request.columns.push_back(boost::trim_copy(entry.text(accepted)));
    if (request.columns.back().empty()) entry.expected(accepted);
  }
  if (is_for_each && request.columns.size() != request.channels) {
    column.refuse(fmt::format("it lists {}, but frame.channels is {}", request.columns.size(),
                              request.channels));
  }
}

std::vector<NamedCurve> read_named_curves(const Setting& setting, CurveRequest request) {
  request.key_prefix = setting.key() + ".";
  if (setting.is_map()) read_file_keys(setting, request);
  const std::string path = read_path(setting);
  std::vector<NamedCurve> named;
  for (Curve& curve : setting.refuse_on_error([&] { return read_curve_file(path, request); }))
    named.push_back({std::move(curve), setting, path});
  return named;
}

CurveLength length_in_pixels(const LineSamples& line) {
  std::string reason = fmt::format("frame.samples is {}", line.whole);
  if (line.kept != line.whole) reason += fmt::format(" and frame.keep_samples keeps {}", line.kept);
  return {static_cast<std::size_t>(line.whole), static_cast<std::size_t>(line.kept), reason};
}

NamedCurve kept_part(NamedCurve pixels, const LineSamples& line) {
  pixels.warn_if_index();
  pixels.values = line.crop(pixels.values);
  return pixels;
}

std::optional<CountRange> count_range_of(SampleFormat format) {
  const FormatTraits traits = traits_of(format);
  if (traits.number == FormatTraits::kFloat) return std::nullopt;
  const double codes = std::ldexp(1.0, traits.bits);
  const double lowest = traits.number == FormatTraits::kUnsigned ? 0 : -codes / 2;
  return CountRange{lowest, lowest + codes - 1};
}

}  // namespace

NamedCurve CurveFilesOnDisk::resampled_curve(const Setting& setting, const LineSamples& line,
                                             const std::string& hint) const {
  const char* const key = line.taps > 1                 ? "frame.samples x pipeline.taps is"
                          : line.resampled != line.kept ? "pipeline.resample.samples is"
                          : line.kept != line.whole     ? "frame.keep_samples keeps"
                                                        : "frame.samples is";
  const auto count = static_cast<std::size_t>(line.resampled) * line.taps;
  return read_named_curves(setting, {{count, count, fmt::format("{} {}{}", key, count, hint)}})
      .front();
}

NamedCurve CurveFilesOnDisk::pixel_curve(const Setting& setting, const LineSamples& line) const {
  return kept_part(read_named_curves(setting, {length_in_pixels(line)}).front(), line);
}

Curve CurveFilesOnDisk::background_in_file(const Setting& setting, const FrameShape& frame) const {
  const LineSamples line = LineSamples::of(frame);
  CurveRequest request{length_in_pixels(line)};
  request.counts = count_range_of(frame.format);
  request.channels = frame.channels;
  const std::vector<NamedCurve> curves = read_named_curves(setting, request);
  if (curves.size() == 1) return kept_part(curves.front(), line).values;

  Curve background;
  for (int kept = 0; kept < frame.kept_channels(); ++kept) {
    const NamedCurve curve = kept_part(curves[frame.channel.value_or(kept)], line);
    for (const double value : curve.values) {
      background.push_back(value);
      if (components_of(frame.format) == 2) background.push_back(0);  // A file's curves are real.
    }
  }
  return background;
}

Curve CurveFilesOnDisk::mean_of_recording(const Setting& setting, const FrameShape& frame) const {
  return read_mean_of_recording(setting, frame);
}

NamedCurve CurveFilesOnDisk::sample_or_bin_curve(const Setting& setting, int samples,
                                                 int bins) const {
  const CurveLength length{static_cast<std::size_t>(std::max(samples, bins)),
                           static_cast<std::size_t>(std::min(samples, bins)),
                           fmt::format("a line has {} kept samples and {} bins", samples, bins)};
  return read_named_curves(setting, {length}).front();
}

std::string CurveFilesOnDisk::text_of(const Setting& setting, std::size_t limit) const {
  const std::string path = resolve_path(setting, setting.text());
  return decode_text(setting.refuse_on_error([&] { return read_small_file(path, limit); }));
}

}  // namespace spectrad::config
