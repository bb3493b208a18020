#include "offline/recording/side_files.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "common/wire/header.hpp"
#include "common/wire/json_text.hpp"
#include "offline/recording/side_format.hpp"

namespace spectrad {
namespace {

void remove_if_begins_with(const std::string& path, std::string_view start) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, ignored))) return;
  std::string found(start.size(), '\0');
  std::ifstream(path).read(found.data(), static_cast<std::streamsize>(found.size()));
  if (found == start && ::unlink(path.c_str()) != 0) {
    spdlog::warn("{} is from an earlier recording, and cannot be removed: {}", path, errno_text());
  }
}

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
  if (is_spectra) {
    if (header.format() != SampleFormat::unknown) {
      object.add("format", name_of(kSampleFormats, header.format()));
    }
    return object.text();
  }
  if (!layout.output.empty()) object.add("output", layout.output);
  return object.add("value", name_of(kValueKinds, header.value()))
      .add("projected", header.has(ResultFlag::projected))
      .add("first_bin", layout.first_bin)
      .add("fft_size", header.fft_size)
      .text();
}

std::string describe_generation(const FrameHeader& header, const Provenance& provenance) {
  auto json =
      provenance.settings ? nlohmann::json::parse(provenance.settings()) : nlohmann::json::object();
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

void remove_side_files(const std::string& path) {
  remove_if_begins_with(side_json_of(path), kSideJsonStart);
  remove_if_begins_with(side_csv_of(path), kSideCsvStart);
}

SideFiles::Text::Text(std::string path, std::string_view ending)
    : path_(std::move(path)),
      ending_(ending),
      file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!file_) give_up(errno == EEXIST ? "another file has that name, and is left" : errno_text());
}

void SideFiles::Text::append(const std::string& piece) try {
  if (!file_) return;
  bytes_before_last_ = bytes_;
  write_at(file_.get(), bytes_, piece + std::string(ending_));
  bytes_ += piece.size();
} catch (const Error& error) {
  take_back();
  give_up(error.what());
}

void SideFiles::Text::take_back() {
  if (!file_) return;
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
  spdlog::warn("cannot write the side file {}: {}; the recording goes on without it", path_, why);
  file_ = Descriptor();
}

SideFiles::SideFiles(const std::string& path, const RecordingFormat& format,
                     const RecordingLayout& layout)
    : json_(side_json_of(path), kSideJsonEnd),
      csv_(side_csv_of(path), ""),
      has_numbers_(layout.has_numbers) {
  json_.append(fmt::format(
      "{} {},\n\"version\": \"{}\",\n\"layout\": {},\n\"axis\": {},\n\"generations\": [\n",
      kSideJsonStart, kSideFilesVersion, SPECTRAD_VERSION, describe_layout(format, layout),
      FlatObject().add("step", layout.axis.step).add("unit", layout.axis.unit).text()));
  csv_.append(fmt::format("{}{}\n", kSideCsvStart, has_numbers_ ? kNumberColumn : ""));
}

void SideFiles::add(const FrameHeader& header, const Provenance& provenance) {
  if (generation_ != header.generation) {
    json_.append((generation_ ? "," : "") + describe_generation(header, provenance) + "\n");
    generation_ = header.generation;
  }
  csv_.append(fmt::format("{},{},{},{},{},{},{},{},{}{}\n", header.sequence, header.generation,
                          header.dropped, header.wall_ns, header.source_ns, header.tag,
                          header.stream_id, header.volume(), header.place(),
                          has_numbers_ ? fmt::format(",{}", provenance.number) : ""));
}

void SideFiles::take_back() {
  csv_.take_back();
}

}  // namespace spectrad
