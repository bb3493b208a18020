#include "offline/files/recording/side_files.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "common/base/json_text.hpp"
#include "common/base/text.hpp"
#include "common/transport/header.hpp"
#include "offline/files/npy_frames.hpp"
#include "offline/files/recording_format.hpp"
#include "pipeline/result_headers.hpp"

namespace spectrad {

VolumeShape volume_of(const ScanShape& scan, Repeats repeats) {
  return {static_cast<std::uint64_t>(scan.places),
          static_cast<std::uint64_t>(repeats == Repeats::each ? scan.repeats : 1)};
}

RecordingLayout layout_of_spectra(const Layout& layout, const Axis& axis) {
  FrameHeader header;
  set_extents(header, layout.frame.extents());
  header.sample_format = layout.frame.format;
  const bool has_numbers = layout.scan.groups_frames() || layout.depends_on_frame_number();
  RecordingLayout recorded{spectra_array(layout.frame), header, 0, axis, "", has_numbers};
  recorded.volume = volume_of(layout.scan);
  return recorded;
}

RecordingLayout layout_of_results(const Layout& layout, int output, const Axis& axis) {
  const OutputShape& shape = layout.outputs[output];
  FrameHeader header;
  describe_shape(layout, output, header);
  return {result_array(extents_of(header), shape.type),
          header,
          shape.first_bin,
          axis,
          shape.name,
          false,
          shape.second_size,
          shape.second_size > 0 ? 0 : shape.average,
          volume_of(layout.scan, shape.repeats)};
}

namespace {

/// An object of single values and lists that are already text. A whole nlohmann::json allocates in
/// its destructor, so a start that runs out of memory would abort instead of failing cleanly.
class FlatObject {
 public:
  FlatObject& add(const char* key, const nlohmann::json& value) {
    return add_text(key, json_text(value));
  }

  FlatObject& add_text(const char* key, const std::string& value) {
    members_.push_back(fmt::format("\"{}\":{}", key, value));
    return *this;
  }

  std::string text() const { return fmt::format("{{{}}}", fmt::join(members_, ",")); }

 private:
  std::vector<std::string> members_;
};

std::string describe_layout(const RecordingFormat& format, const RecordingLayout& layout) {
  const FrameHeader& header = layout.header;
  const bool is_spectra = header.type == ValueType::spectra;
  FlatObject object;
  object.add("container", format.name())
      .add("data", is_spectra ? "spectra" : "results")
      .add("dtype", layout.frame.dtype)
      .add_text("shape", fmt::format("[{}]", fmt::join(layout.frame.shape, ",")))
      .add("rows", header.rows)
      .add("columns", header.columns);
  if (layout.volume.places > 0) {
    object.add("places", layout.volume.places).add("repeats", layout.volume.repeats);
  }
  if (is_spectra) {
    if (header.format() != SampleFormat::unknown) {
      object.add("format", name_of(kSampleFormats, header.format()));
    }
    return object.text();
  }
  if (!layout.output.empty()) object.add("output", layout.output);
  if (layout.second_fft_size > 0) object.add("second_fft_size", layout.second_fft_size);
  return object.add("value", name_of(kValueKinds, header.value()))
      .add("projected", header.has(ResultFlag::projected))
      .add("first_bin", layout.first_bin)
      .add("fft_size", header.fft_size)
      .text();
}

std::string describe_axis(const Axis& axis) {
  FlatObject object;
  object.add("step", axis.step).add("unit", axis.unit);
  if (axis.origin != 0) object.add("origin", axis.origin);
  if (axis.line_step) object.add("line_step", *axis.line_step);
  if (axis.place_step) object.add("place_step", *axis.place_step);
  return object.text();
}

/// Leaves out each curve that equals its step's entry in `last_curves`, and enters the others
/// there.
std::string describe_generation(const FrameHeader& header, const Provenance& provenance,
                                std::map<std::string, std::string>& last_curves) {
  auto json =
      provenance.settings ? nlohmann::json::parse(provenance.settings()) : nlohmann::json::object();
  if (const auto curves = json.find("curves"); curves != json.end()) {
    for (const auto& curve : curves->items()) {
      std::string& last = last_curves[curve.key()];
      const std::string values = curve.value().dump();
      if (std::exchange(last, values) == values) curve.value() = kSameCurve;
    }
  }
  json["generation"] = header.generation;
  if (header.type != ValueType::spectra) {
    json["scale"] = name_of(kScales, header.scale);
    json["range"] = header.range;
  }
  return json_text(json);
}

}  // namespace

bool can_have_side_files(const std::string& path) {
  std::error_code missing;
  const auto folder =
      std::filesystem::canonical(std::filesystem::absolute(path).parent_path(), missing);
  return std::filesystem::is_regular_file(path, missing) && folder != "/dev" &&
         folder.native().rfind("/proc/", 0) != 0;
}

void set_side_files_aside(const std::string& path) {
  const auto name_of_copy = [](const std::string& side_file, int number) {
    return fmt::format("{}{}{}~", side_file, kSetAsideMark, number);
  };
  int number = 1;
  for (std::error_code missing;
       std::filesystem::exists(name_of_copy(side_json_of(path), number), missing) ||
       std::filesystem::exists(name_of_copy(side_csv_of(path), number), missing);) {
    ++number;
  }
  for (const std::string& side_file : {side_json_of(path), side_csv_of(path)}) {
    if (!is_side_file(side_file)) continue;
    const std::string kept = name_of_copy(side_file, number);
    if (::rename(side_file.c_str(), kept.c_str()) != 0) {
      throw bad_settings("{} is from an earlier recording, and cannot be renamed: {}", side_file,
                         errno_text());
    }
    spdlog::info("{} is from an earlier recording, and is now {}", side_file, kept);
  }
}

void remove_side_files(const std::string& path) {
  for (const std::string& side_file : {side_json_of(path), side_csv_of(path)}) {
    if (is_side_file(side_file) && ::unlink(side_file.c_str()) != 0) {
      throw bad_settings("{} is from an earlier recording, and cannot be removed: {}", side_file,
                         errno_text());
    }
  }
}

SideFiles::Text::Text(std::string path, std::string_view ending)
    : path_(std::move(path)),
      ending_(ending),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!file_) give_up(errno == EEXIST ? "another file has that name, and is left" : errno_text());
}

void SideFiles::Text::append(const std::string& piece, std::size_t replaced) try {
  if (!error_.empty()) return;
  bytes_ -= replaced;
  bytes_before_last_ = bytes_;
  write_at(file_.get(), bytes_, piece + std::string(ending_));
  bytes_ += piece.size();
} catch (const Error& error) {
  take_back();
  give_up(error.what());
}

void SideFiles::Text::take_back() {
  if (!error_.empty()) return;
  bytes_ = bytes_before_last_;
  if (bytes_ == 0) {  // An empty file would later be taken for somebody else's.
    ::unlink(path_.c_str());
    return;
  }
  cut_back(file_.get(), bytes_ + ending_.size());
  [[maybe_unused]] const auto written =
      ::pwrite(file_.get(), ending_.data(), ending_.size(), static_cast<off_t>(bytes_));
}

void SideFiles::Text::give_up(const std::string& why) {
  if (!error_.empty()) return;
  error_ = fmt::format("cannot write the side file {}: {}", path_, why);
  spdlog::warn("{}; the recording goes on without it", error_);
}

void SideFiles::Text::sync(const std::function<void()>& on_progress) const {
  if (error_.empty()) sync_file(file_.get(), path_, on_progress);
}

SideFiles::SideFiles(const std::string& path, const RecordingFormat& format,
                     const RecordingLayout& layout, std::uint64_t max_json_bytes)
    : json_(side_json_of(path), kSideJsonEnd),
      csv_(side_csv_of(path), ""),
      max_json_bytes_(max_json_bytes),
      has_numbers_(layout.has_numbers),
      marks_lost_(layout.fills_volumes(format)),
      last_rows_(marks_lost_ ? VolumeCursor::kMostReordering : 0) {
  json_.append(fmt::format(
      "{} {},\n\"version\": \"{}\",\n\"layout\": {},\n\"axis\": {},\n\"generations\": [\n",
      kSideJsonStart, kSideFilesVersion, SPECTRAD_VERSION, describe_layout(format, layout),
      describe_axis(layout.axis)));
  csv_.append(fmt::format("{}{}{}\n", kSideCsvStart, has_numbers_ ? kNumberColumn : "",
                          marks_lost_ ? kLostColumn : ""));
}

bool SideFiles::add_generation(const FrameHeader& header, const Provenance& provenance) {
  if (generation_ != header.generation && json_.error().empty()) {
    auto curves = last_curves_;
    const std::string line =
        (generation_ ? "," : "") + describe_generation(header, provenance, curves) + "\n";
    if (json_.size() + line.size() > max_json_bytes_) {
      if (generation_) return false;
      json_.give_up("its curves are over the limit of " + format_bytes(max_json_bytes_));
    }
    json_.append(line);
    generation_ = header.generation;
    last_curves_ = std::move(curves);
  }
  return true;
}

std::string SideFiles::row_of(const FrameHeader& header, const Provenance& provenance) const {
  return fmt::format("{},{},{},{},{},{},{},{},{}{}{}\n", header.sequence, header.generation,
                     header.dropped, header.wall_ns, header.source_ns, header.tag, header.stream_id,
                     header.volume(), header.place(),
                     has_numbers_ ? fmt::format(",{}", provenance.number) : "",
                     marks_lost_ ? fmt::format(",{:d}", provenance.is_lost) : "");
}

bool SideFiles::add(const FrameHeader& header, const Provenance& provenance) {
  if (!add_generation(header, provenance)) return false;
  std::string row = row_of(header, provenance);
  csv_.append(row);
  last_rows_.push_back(std::move(row));
  return true;
}

bool SideFiles::replace(std::size_t newer_rows, const FrameHeader& header,
                        const Provenance& provenance) {
  if (!add_generation(header, provenance)) return false;
  const auto row = last_rows_.end() - static_cast<std::ptrdiff_t>(newer_rows + 1);
  const auto tail = [&] { return std::accumulate(row, last_rows_.end(), std::string()); };
  const std::size_t replaced = tail().size();
  *row = row_of(header, provenance);
  csv_.append(tail(), replaced);
  return true;
}

void SideFiles::sync(const std::function<void()>& on_progress) const {
  json_.sync(on_progress);
  csv_.sync(on_progress);
}

void SideFiles::take_back() {
  csv_.take_back();
}

}  // namespace spectrad
