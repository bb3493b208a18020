#include "offline/files/file_form.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "offline/files/arrays/array_file.hpp"
#include "offline/files/input_file.hpp"
#include "offline/files/npy_frames.hpp"
#include "offline/files/recording_format.hpp"

namespace spectrad {
namespace {

/// Returns the first object of this name, which must hold no other, or null if the text has none.
nlohmann::json flat_object_in(const std::string& text, const std::string& name) {
  const std::size_t first = text.find('{', text.find('"' + name + "\":"));
  const std::size_t last = text.find('}', first);
  if (last == std::string::npos) return nullptr;
  return nlohmann::json::parse(text.substr(first, last + 1 - first));
}

const char* format_of_results(const std::string& dtype) {
  for (const auto& format : kSampleFormats) {
    if (type_of_values(format.value).dtype() == dtype) return format.word;
  }
  return "";
}

}  // namespace

std::optional<RecordedLayout> RecordedLayout::of(const std::string& recording,
                                                 BusyTimer* progress) try {
  constexpr std::size_t kStartBytes = 4096;
  const std::string path = side_json_of(recording);
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing))
    return std::nullopt;
  const std::string start = InputFile(path, progress).peek(0, kStartBytes);
  if (start.find(kSideJsonStart.substr(1)) == std::string::npos) return std::nullopt;
  const nlohmann::json json = flat_object_in(start, "layout");
  const NpyArray array{json.at("dtype").get<std::string>(), json.at("shape").get<Shape>()};
  const std::optional<NpyType> type = parse_npy_type(array.dtype);
  if (!type) return std::nullopt;
  std::uint64_t bytes = type->bytes;
  for (const std::uint64_t length : array.shape) bytes *= length;
  const bool holds_spectra = json.at("data") == "spectra";
  return RecordedLayout{
      json.at("container").get<std::string>(),
      {json.at("rows").get<std::uint32_t>(), json.at("columns").get<std::uint32_t>(), bytes},
      array,
      holds_spectra,
      holds_spectra ? json.value("format", "") : format_of_results(array.dtype)};
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

std::optional<std::string> RecordedLayout::contradicts(const FrameShape& frame) const {
  const char* const wanted_format = name_of(kSampleFormats, frame.format);
  if (holds_spectra && !format.empty() && format != wanted_format) {
    return fmt::format("its samples are {}, but frame.format is {}", in_quotes(format),
                       wanted_format);
  }
  if (!holds_spectra && array.dtype != spectra_array(frame).dtype) {
    return fmt::format("it holds results of {}, but frame.format is {}", in_quotes(array.dtype),
                       wanted_format);
  }
  const Extents wanted = frame.extents();
  if (extents == wanted) return std::nullopt;
  return fmt::format(
      "its frames are {} x {} in {} bytes, but frame.lines, frame.samples and the other keys of "
      "frame give {} x {} in {}",
      extents.rows, extents.columns, extents.bytes, wanted.rows, wanted.columns, wanted.bytes);
}

std::map<std::string, std::string> recorded_frame_keys(const std::string& recording) try {
  // The first generation's curves come before its settings, and may be long.
  constexpr std::size_t kPieceBytes = 1 << 16;
  const InputFile file(side_json_of(recording));
  for (std::uint64_t at = 0;
       at < std::min<std::uint64_t>(file.size().value_or(0), kMaxSideJsonBytes);
       at += kPieceBytes) {
    const nlohmann::json frame = flat_object_in(file.peek(at, 2 * kPieceBytes), "frame");
    if (frame.is_null()) continue;
    std::map<std::string, std::string> keys;
    for (const auto& key : frame.items()) {
      const nlohmann::json& value = key.value();
      if (value.is_primitive())
        keys[key.key()] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    return keys;
  }
  return {};
} catch (const nlohmann::json::exception&) {
  return {};
}

FileForm FileForm::of(const std::string& path, std::optional<Framing> framing, std::uint64_t offset,
                      bool has_frame_header, BusyTimer* progress) {
  if (has_npy_suffix(path)) return {true};
  if (const auto recorded = RecordedLayout::of(path, progress)) {
    for (const Framing known :
         {Framing::raw, Framing::native, Framing::octproz, Framing::octproz_stamped}) {
      if (framing.value_or(known) == known &&
          recorded->container == RecordingFormat{Container::stream, known}.name()) {
        return {false, known, recorded};
      }
    }
  }
  const Framing chosen = framing.value_or(Framing::raw);
  return {chosen == Framing::raw && offset == 0 && !has_frame_header && has_array_suffix(path),
          chosen};
}

}  // namespace spectrad
