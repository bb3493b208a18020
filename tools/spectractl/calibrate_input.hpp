// What every kind of calibration starts from: its flags, the settings and a recording's lines.
#pragma once

#include <optional>
#include <string>

#include "config/settings/background_recording.hpp"
#include "offline/calibration/line_set.hpp"
#include "offline/files/new_file.hpp"
#include "tools/spectractl/flags.hpp"

namespace spectrad::ctl {

struct CalibrationFlags {
  /// Adds the recording, the flags that every calibration takes, and the settings.
  void add_flags(CommandLine& line);

  Arguments recording;
  std::string output;  ///< Where the settings go, if not to standard output.
  std::string background;
  Overwrite overwrite{false, "add --overwrite"};
  std::string depth;
  std::int64_t frames = 0;
  bool print_config = false;
  FileFlags file;
  SettingsOrigin origin;
};

/// Flags and settings that were found fit for a calibration.
struct CalibrationInput {
  explicit CalibrationInput(CalibrationFlags given);

  /// Throws if `file`, which `flag` names, is the recording, the settings file or one of the
  /// daemon's own files, is named by another flag too, or may not be written.
  void check_can_write(const char* flag, const std::string& file) const;

  /// Reads lines spread over the whole recording, in order. From a pipe it reads the first ones.
  /// It leaves out saturated or non-finite lines, and reports their number.
  Channels read_usable_lines() const;

  /// Reads such lines, but leaves none out. If `mean` is given, every frame is added to it.
  Channels read_lines(config::MeanLine* mean = nullptr) const;

  /// Converts a bin of an FFT without padding to one of the settings' own FFT.
  int own_bin(int bin) const;

  /// Formats depths as --depth takes them, which is in the bins of the settings' own FFT.
  std::string format_depths(const DepthRange& range) const;

  CalibrationFlags flags;
  Settings settings;
  std::string path;  ///< The recording, or a pattern of files.
  FileFeed::Options options;
  std::optional<DepthRange> depths;  ///< From --depth.
};

}  // namespace spectrad::ctl
