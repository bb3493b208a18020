#pragma once

#include <filesystem>

#include "config/settings/settings.hpp"
#include "pipeline/steps/step.hpp"

namespace spectrad::config {

/// Settings as they were written, before they are checked.
struct Draft {
  /// Reads the origin's file, and applies its overrides.
  static Draft of(const SettingsOrigin& origin);

  /// Relative paths in the overrides start from `from`, unless that is empty.
  Draft with(const std::vector<std::string>& overrides, const std::string& from = "") const;

  /// With no `curves` the tuning is not read.
  Settings read(const std::optional<KnownCurves>& curves) const;

  Node document;
  std::filesystem::path folder;  ///< Relative paths start here.
  std::optional<SpectraPath> spectra{};
  std::string file{};  ///< The absolute path of the settings file, or empty for none.
};

/// Reads a whole document. Relative paths start from the current folder.
Settings read_with_curves(Node document, const KnownCurves& known);

}  // namespace spectrad::config
