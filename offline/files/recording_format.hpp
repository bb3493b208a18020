// The formats of recordings, and the names of their parts and side files.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "offline/files/new_file.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

/// A `stream` is frames one after another, as they would go over a socket.
enum class Container { stream, npy, tiff };

struct RecordingFormat {
  /// "npy", "tiff", or the framing's name.
  std::string name() const;

  Container container = Container::stream;
  Framing framing = Framing::raw;  ///< Only a stream has any but `raw`.
};

/// The format of a recording that is given no framing. A name that says nothing gets `fallback`.
/// One that promises another program's format is an Error, which offers `framing_key` as a way out.
RecordingFormat format_by_name(const std::string& path, Framing fallback,
                               const std::string& framing_key);

/// The format of a recording that is given a framing, which overrides any name but a .npy.
RecordingFormat format_with_framing(const std::string& path, Framing framing);

/// Returns a warning if the name promises some other program's format.
std::optional<std::string> misleading_name(const std::string& path, const RecordingFormat& format);

/// Returns why a TIFF stack cannot hold frames of this type, if it cannot.
std::optional<std::string> tiff_obstacle(ValueType type);

/// The file in which a recording goes on: scan.tif, then scan_part2.tif.
std::string path_of_part(const std::string& path, int part);

inline std::string side_json_of(const std::string& path) {
  return path + ".json";
}
inline std::string side_csv_of(const std::string& path) {
  return path + ".csv";
}

/// Throws the Error that making such a recording would, as far as can be told in advance.
void check_can_record(const std::string& path, const RecordingFormat& format,
                      const Overwrite& overwrite);

// What the writer and the reader of side files agree on. docs/files.md describes the format.

/// A file that does not begin like this is somebody else's.
inline constexpr std::string_view kSideJsonStart = R"({"spectrad_recording":)";
inline constexpr std::string_view kSideCsvStart =
    "sequence,generation,dropped,wall_ns,source_ns,tag,stream_id,volume,place";

/// Version 1 differs only in that it never has kSameCurve, so one reader serves both.
inline constexpr int kSideFilesVersion = 2;

/// Stands in a generation for a step's curve that equals the last one written for that step.
inline constexpr const char* kSameCurve = "same";

/// NAME.json is read whole, whereas NAME.csv is read a row at a time.
inline constexpr std::size_t kMaxSideJsonBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMaxSideRowBytes = 1024;

/// A side file whose recording has gone is kept under its name with this mark and a number.
inline constexpr std::string_view kSetAsideMark = ".~";

/// The last column of NAME.csv where a scan's spectra are recorded.
inline constexpr std::string_view kNumberColumn = ",number";

/// The last column of NAME.csv where a stack has pages that stand for lost results.
inline constexpr std::string_view kLostColumn = ",lost";

/// The last line of NAME.json. Each generation is one line before it.
inline constexpr std::string_view kSideJsonEnd = "]}\n";

/// Whether this is a side file that a recorder wrote, and not a link to one.
bool is_side_file(const std::string& path);

}  // namespace spectrad
