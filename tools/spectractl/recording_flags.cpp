#include "tools/spectractl/recording_flags.hpp"

#include <spdlog/spdlog.h>

#include "common/base/errors.hpp"
#include "common/transport/octproz.hpp"
#include "offline/files/new_file.hpp"
#include "tools/spectractl/flags.hpp"

namespace spectrad::ctl {

void RecordingFlags::add_flags(CommandLine& line) {
  line.option("output,o", "FILE", output,
              "a .npy array or a .tif stack if the name ends so; it may hold {time}");
  add_format_flags(line);
}

void RecordingFlags::add_format_flags(CommandLine& line) {
  line.option("framing", "WORD", framing,
              "raw (the default), native to keep the headers, or octproz")
      .flag("overwrite", overwrite, "replace the file if it exists")
      .flag("no-side-files", no_side_files, "write no FILE.json and FILE.csv");
}

Recording::Options RecordingFlags::options() const {
  if (output.empty()) throw bad_call("--output FILE is needed");
  const std::string path = expand_time(output);
  Recording::Options wanted{path, overwriting(),
                            framing.empty()
                                ? format_by_name(path, Framing::raw, "--framing")
                                : format_with_framing(path, parse_framing("--framing", framing)),
                            !no_side_files};
  check_can_record(path, wanted.format, wanted.overwrite);
  OldParts().check_can_remove(path, wanted.overwrite);
  if (const auto warning = misleading_name(path, wanted.format)) spdlog::warn("{}", *warning);
  return wanted;
}

void check_can_hold(const Recording::Options& recording, ValueType type) {
  const RecordingFormat& format = recording.format;
  if (type == ValueType::c64 && is_octproz(format.framing)) {
    throw bad_call("--framing: octproz has no complex values, and these results are complex");
  }
  if (const auto obstacle = tiff_obstacle(type); obstacle && format.container == Container::tiff) {
    throw bad_call("{}: {}", recording.path, *obstacle);
  }
}

}  // namespace spectrad::ctl
