// A SigMF recording: bare samples in NAME.sigmf-data, which the JSON in NAME.sigmf-meta describes.
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/small_file.hpp"
#include "common/base/text.hpp"
#include "offline/files/arrays/readers.hpp"
#include "offline/files/npy_frames.hpp"

namespace spectrad {
namespace {

constexpr std::string_view kSigmfMeta = ".sigmf-meta";
constexpr std::string_view kSigmfData = ".sigmf-data";

std::string with_sigmf_suffix(const std::string& path, std::string_view suffix) {
  if (boost::iends_with(path, suffix)) return path;
  return path.substr(0, path.size() - suffix.size()).append(suffix);
}

/// Leaves out the annotations, which may be many, and anything that is nested deeply.
nlohmann::json read_sigmf_meta(const std::string& path) {
  constexpr std::size_t kMaxMetaBytes = 64 << 20;
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) {
    throw bad_settings("its metadata {} is missing. To read bare samples, end their name in .raw",
                       path);
  }
  using Event = nlohmann::json::parse_event_t;
  return nlohmann::json::parse(
      read_small_file(path, kMaxMetaBytes), [](int depth, Event event, const nlohmann::json& key) {
        if (depth > 64) throw bad_settings("its metadata is nested far too deeply");
        return !(depth == 1 && event == Event::key && key == "annotations");
      });
}

std::uint64_t sigmf_count(const nlohmann::json& object, const char* key, std::uint64_t fallback) {
  const auto value = object.find(key);
  if (value == object.end()) return fallback;
  if (!value->is_number_unsigned()) throw bad_settings("its {} is no whole number", key);
  return value->get<std::uint64_t>();
}

std::optional<double> sigmf_number(const nlohmann::json& object, const char* key) {
  const auto value = object.find(key);
  if (value == object.end()) return std::nullopt;
  if (!value->is_number()) throw bad_settings("its {} is no number", key);
  return value->get<double>();
}

/// A receiver that was retuned between captures has no one centre.
std::optional<double> sigmf_centre(const nlohmann::json& meta) {
  std::optional<double> centre;
  for (const nlohmann::json& capture : meta.value("captures", nlohmann::json::array())) {
    const std::optional<double> frequency = sigmf_number(capture, "core:frequency");
    if (centre && frequency && centre != frequency) return std::nullopt;
    if (frequency) centre = frequency;
  }
  return centre;
}

bool sigmf_has_breaks(const nlohmann::json& meta) {
  const auto captures = meta.value("captures", nlohmann::json::array());
  const auto skipped = [](const nlohmann::json& capture) {
    const std::uint64_t start = sigmf_count(capture, "core:sample_start", 0);
    return sigmf_count(capture, "core:global_index", start) - start;
  };
  const bool has_one_centre = sigmf_centre(meta).has_value();
  for (std::size_t i = 1; i < captures.size(); ++i) {
    const std::optional<double> frequency = sigmf_number(captures[i], "core:frequency");
    if (frequency && !has_one_centre) return true;
    if (skipped(captures[i]) != skipped(captures[0])) return true;
  }
  return false;
}

SampleFormat sigmf_format(const std::string& datatype) {
  for (const auto& format : kSampleFormats) {
    const char* const name = format_row(format.value).sigmf_name;
    const std::string known = name != nullptr ? name : format.word;
    // Some writers give a byte order to single bytes too.
    if (datatype == known || (bits_of(format.value) == 8 && datatype == known + "_le")) {
      if (traits_of(format.value).group == 1) return format.value;
    }
  }
  throw bad_settings("its core:datatype is {}, which is none of SigMF's", in_quotes(datatype));
}

/// The metadata may name a file of another kind, in its own folder.
std::string sigmf_data_path(const nlohmann::json& global, const std::string& path) {
  const auto name = global.value("core:dataset", "");
  if (name.empty() || boost::iends_with(path, kSigmfData))
    return with_sigmf_suffix(path, kSigmfData);
  if (name.find('/') != std::string::npos) {
    throw bad_settings("its core:dataset is {}; expected a name with no folder", in_quotes(name));
  }
  return std::filesystem::path(path).replace_filename(name);
}

std::uint64_t sigmf_header_bytes(const nlohmann::json& meta) {
  const auto captures = meta.find("captures");
  if (captures == meta.end() || captures->empty()) return 0;
  for (std::size_t i = 1; i < captures->size(); ++i) {
    if (sigmf_count(captures->at(i), "core:header_bytes", 0) == 0) continue;
    throw bad_settings("its capture {} has core:header_bytes, which only the first may have", i);
  }
  return sigmf_count(captures->at(0), "core:header_bytes", 0);
}

}  // namespace

std::unique_ptr<ArrayFile> open_sigmf(const ArrayAddress& address) try {
  const nlohmann::json meta = read_sigmf_meta(with_sigmf_suffix(address.path, kSigmfMeta));
  const nlohmann::json& global = meta.at("global");
  const SampleFormat format = sigmf_format(global.at("core:datatype").get<std::string>());
  const std::uint64_t channels = sigmf_count(global, "core:num_channels", 1);
  if (channels == 0) throw bad_settings("its core:num_channels is 0");
  ArrayInfo info{
      type_of_values(format).part(), {1, channels}, false, ArrayInfo::Convention::stream};
  if (components_of(format) == 2) info.shape.push_back(2);
  info.sample_rate = sigmf_number(global, "core:sample_rate");
  info.centre_frequency = sigmf_centre(meta);
  info.has_breaks = sigmf_has_breaks(meta);

  InputFile data(sigmf_data_path(global, address.path), address.progress);
  if (!data.size()) throw bad_settings("its samples are in a pipe or a device");
  const std::uint64_t header = sigmf_header_bytes(meta);
  std::uint64_t bytes = *data.size();
  for (const std::uint64_t other : {header, sigmf_count(global, "core:trailing_bytes", 0)}) {
    bytes -= std::min(bytes, other);
  }
  const std::uint64_t sample_bytes = count_items(info.shape) * info.type.bytes;
  if (bytes % sample_bytes != 0) {
    throw bad_settings("it is cut short: its {} bytes end inside a sample of {}", bytes,
                       sample_bytes);
  }
  info.shape.front() = bytes / sample_bytes;
  return std::make_unique<BareArray>(std::move(data), header, std::move(info));
} catch (const nlohmann::json::exception& error) {
  throw bad_settings("its SigMF metadata is damaged: {:.200}", error.what());
}

std::vector<std::string> companions_of(const std::string& path) {
  if (boost::iends_with(path, kSigmfData)) return {with_sigmf_suffix(path, kSigmfMeta)};
  if (!boost::iends_with(path, kSigmfMeta)) return {};
  try {
    return {sigmf_data_path(read_sigmf_meta(path).at("global"), path)};
  } catch (const std::exception&) {
    return {with_sigmf_suffix(path, kSigmfData)};  // Whatever opens the file says what is wrong.
  }
}

}  // namespace spectrad
