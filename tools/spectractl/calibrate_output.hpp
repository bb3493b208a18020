// What every kind of calibration ends with: a background file, and YAML.
#pragma once

#include <optional>
#include <string>

#include "offline/calibration/removed_peaks.hpp"
#include "offline/pictures/picture.hpp"
#include "tools/spectractl/calibrate_input.hpp"

namespace spectrad::ctl {

/// Changes to the settings. What is empty stays as the settings have it.
struct Proposal {
  std::vector<Curve> backgrounds;  ///< One for each kept channel.
  std::vector<RemovedPeak> removed_peaks;
  std::string resample;    ///< The value of pipeline.resample, as YAML on one line.
  std::string dispersion;  ///< The value of pipeline.dispersion, as YAML on one line.
  std::optional<Levels> levels;
};

/// Writes the background, if there is one, to the file that --background names, and reports the
/// peaks that it removes. Then prints the changes as YAML, or with --print-config the whole
/// settings. The file of --output gets the given settings with the changes instead.
void propose(const Proposal& proposal, const CalibrationInput& input);

/// Returns a file's absolute path, quoted for YAML.
std::string path_to_yaml(const std::string& path);

}  // namespace spectrad::ctl
