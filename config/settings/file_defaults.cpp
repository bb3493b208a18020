#include "config/settings/file_defaults.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "config/settings/sections.hpp"
#include "config/settings/transport_keys.hpp"
#include "offline/files/file_form.hpp"
#include "offline/files/file_pattern.hpp"

namespace spectrad::config {
namespace {

/// The section `source` cannot be read as a whole yet, because some of its keys need the frame.
std::optional<SpectraPath> path_of_source(const Setting& source) {
  const Url url = read_url(source["url"]);
  if (!url.is_file()) return std::nullopt;
  SpectraPath path{url.path, static_cast<std::uint64_t>(source["offset"].integer())};
  if (source["framing"].is_empty()) return path;
  path.framing = source["framing"].choice<Framing>();
  if (path.framing == Framing::octproz && source["timestamp"].choice<bool>()) {
    path.framing = Framing::octproz_stamped;
  }
  return path;
}

void take_framing(Framing framing, const Setting& source) {
  const bool is_stamped = framing == Framing::octproz_stamped;
  source["framing"].derived(name_of(kFramings, is_stamped ? Framing::octproz : framing));
  if (is_stamped) source["timestamp"].derived("true");
}

/// Only the layout of bytes is taken. The crops and the channel are for a replay.
void take_recorded_layout(const std::string& path, const RecordedLayout& recorded,
                          const Setting& frame) {
  if (recorded.holds_spectra) {
    const auto keys = recorded_frame_keys(path);
    for (const char* name : {"lines", "samples", "format", "shift", "bits", "swap_iq", "header",
                             "footer", "line_header", "line_footer", "channels", "interleave"}) {
      if (const auto key = keys.find(name); key != keys.end()) frame[name].derived(key->second);
    }
  }
  // A client's recording has no settings, but knows this much.
  frame["lines"].derived(std::to_string(recorded.extents.rows));
  frame["samples"].derived(std::to_string(recorded.extents.columns / frame["channels"].integer()));
  if (!recorded.format.empty()) frame["format"].derived(recorded.format);
}

/// Another program may have replaced a .npy, and left our side files.
bool is_recording_of(const RecordedLayout& recorded, const ArrayInfo& info) {
  return recorded.container == "npy" && recorded.holds_spectra && !recorded.format.empty() &&
         !info.shape.empty() && !info.fortran_order && recorded.array.dtype == info.type.dtype() &&
         recorded.array.shape == Shape(info.shape.begin() + 1, info.shape.end());
}

void take_channels(const NamedArray& file, const Setting& frame) {
  const bool is_complex =
      !frame["format"].is_empty() && components_of(frame["format"].choice<SampleFormat>()) == 2;
  const NamedAxes axes = NamedAxes::of(file.info, file.choice, is_complex);
  if (const auto channels = axes.length_of(AxisRole::channels)) {
    frame["channels"].derived(std::to_string(*channels));
  }
  // The samples can then stay in the file's order.
  if (axes.has_lines_of_channels(file.info)) frame["interleave"].derived("lines");
}

/// Joined streams or lines are one array. Its length matters only while it could be a single frame.
void append_joined(const std::vector<std::string>& paths, ArrayAddress address, ArrayInfo& info) {
  constexpr std::uint64_t kMostItems = 64 << 20;
  if (info.convention == ArrayInfo::Convention::matlab || info.shape.empty()) return;
  for (std::size_t i = 1; i < paths.size() && count_items(info.shape) <= kMostItems; ++i) {
    address.path = paths[i];
    const Shape shape = open_array(address)->info().shape;
    if (shape.size() == info.shape.size()) info.shape.front() += shape.front();
  }
}

/// `sample_rate: none` leaves the file's rate and centre unused.
void take_frequencies(const NamedArray& file, const Setting& frame) {
  const auto take = [&](const Setting& setting, std::optional<double> hertz) {
    if (!hertz) return;
    const double given = setting.derived(fmt::format("{}", *hertz)).number();
    // A WAV file can only say a whole number.
    if (std::abs(given - *hertz) < 1) return;
    setting.refuse(fmt::format("it is {}, but {} says {}", given, file.path, *hertz));
  };
  const Setting rate = frame["sample_rate"];
  if (rate.is_empty() ? !file.info.sample_rate : rate.word().has_value()) return;
  take(rate, file.info.sample_rate);
  take(frame["centre_frequency"], file.info.centre_frequency);
}

/// One axis and one density serve all the files of a pattern.
void check_frequencies(const std::vector<std::string>& paths, ArrayAddress address,
                       const ArrayInfo& first, const Setting& frame) {
  if (!first.sample_rate || frame["sample_rate"].word()) return;
  for (std::size_t i = 1; i < paths.size(); ++i) {
    address.path = paths[i];
    const ArrayInfo info = open_array(address)->info();
    if (info.sample_rate == first.sample_rate && info.centre_frequency == first.centre_frequency)
      continue;
    frame["sample_rate"].refuse(fmt::format(
        "{} has another rate or centre than {}. Process them apart, or set this to none", paths[i],
        paths.front()));
  }
}

void check_has_no_breaks(const NamedArray& file, const Setting& pipeline) {
  if (!file.info.has_breaks) return;
  for (const auto& [key, none] : {std::pair("hop", 0), std::pair("taps", 1)}) {
    if (pipeline[key].is_empty() || pipeline[key].integer() == none) continue;
    pipeline[key].refuse(fmt::format(
        "segments would join the captures of {}, between which it skips samples or is retuned",
        file.path));
  }
}

int read_from_array(const Setting& setting, const NamedArray& file, std::uint64_t value,
                    std::uint64_t lowest, std::uint64_t highest) {
  if (value < lowest || value > highest) {
    setting.refuse(
        fmt::format("{} has the shape {}, which gives {}; expected {} to {}. source.axes can name "
                    "the axes, and "
                    "frame.samples cuts a single one into lines",
                    file.path, format_shape(file.info.shape), value, lowest, highest));
  }
  setting.rewrite(std::to_string(value));
  return static_cast<int>(value);
}

}  // namespace

ArrayChoice read_array_choice(const Setting& section) {
  ArrayChoice choice;
  choice.key_prefix = section.key() + ".";
  if (!section["dataset"].is_empty()) choice.dataset = section["dataset"].text();
  const Setting axes = section["axes"];
  if (axes.is_empty() || axes.word()) return choice;
  for (const Setting& word : axes.entries()) {
    const auto role = value_named(kAxisRoles, word.text());
    if (!role) word.expected("one of " + list_of(kAxisRoles));
    if (role != AxisRole::frames && std::count(choice.axes.begin(), choice.axes.end(), *role) > 0) {
      axes.refuse(fmt::format("it has {} twice, and only frames may repeat", word.text()));
    }
    word.rewrite(name_of(kAxisRoles, *role));
    choice.axes.push_back(*role);
  }
  if (std::count(choice.axes.begin(), choice.axes.end(), AxisRole::samples) == 0) {
    axes.refuse("one axis must be samples");
  }
  return choice;
}

FirstFile FirstFile::inspect(const Setting& root, const std::optional<SpectraPath>& spectra) {
  const Setting source = root["source"];
  const Setting frame = root["frame"];
  const std::optional<SpectraPath> chosen = spectra ? spectra : path_of_source(source);
  if (!chosen) return {};
  const ArrayChoice choice = read_array_choice(source);
  const bool has_header = !frame["header"].is_empty() && frame["header"].integer() != 0;
  std::string path;
  try {
    const std::vector<std::string> paths = matching_files(chosen->pattern);
    path = paths.front();
    const FileForm form = FileForm::of(path, chosen->framing, chosen->offset, has_header);
    if (form.recorded) {
      if (!spectra) take_framing(form.framing, source);
      take_recorded_layout(path, *form.recorded, frame);
    }
    if (!form.is_array) return {};
    const ArrayAddress address{path, choice.dataset, choice.key_prefix, chosen->offset};
    NamedArray file{path, open_array(address)->info(), choice};
    const auto recorded = RecordedLayout::of(path, nullptr);
    if (recorded && choice.axes.empty() && is_recording_of(*recorded, file.info)) {
      take_recorded_layout(path, *recorded, frame);
    }
    take_frequencies(file, frame);
    check_frequencies(paths, address, file.info, frame);
    check_has_no_breaks(file, root["pipeline"]);
    take_channels(file, frame);
    if (choice.axes.empty() && source["joined"].choice<bool>())
      append_joined(paths, address, file.info);
    return {std::move(file)};
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    if (std::error_code missing; !std::filesystem::exists(path, missing)) return {};
    return {std::nullopt,
            fmt::format("{}{}: {}", spectra ? "" : "source.url: ", path, error.what())};
  }
}

void take_frame_from(const NamedArray& file, const LeftOut& left_out, const Setting& section,
                     FrameShape& frame) {
  ArrayFrame found{};
  try {
    found = ArrayFrames(file.info, file.choice, frame).fill_in(left_out, kMaxLines);
  } catch (const Error& error) {
    section.refuse(file.path + ": " + error.what());
  }
  frame.samples = read_from_array(section["samples"], file, found.samples, 2, kMaxSamples);
  frame.lines = read_from_array(section["lines"], file, found.lines, 1, kMaxLines);
  frame.format = found.format;
  const char* const format = name_of(kSampleFormats, frame.format);
  section["format"].rewrite(format);
  if (left_out.format && left_out.samples && frame.samples == 2 && file.choice.axes.empty() &&
      components_of(frame.format) == 1) {
    section["format"].warn(fmt::format(
        "{} is read as lines of 2 samples of {}. If its last axis is I and Q, give a complex "
        "format",
        file.path, format));
  }
}

}  // namespace spectrad::config
