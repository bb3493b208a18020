#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/settings/draft.hpp"

namespace spectrad::config {

/// The values of a curve that was captured or set live, which outlast the file that they came from.
struct KeptCurve {
  bool operator==(const KeptCurve& other) const {
    return values == other.values && samples == other.samples && setting == other.setting;
  }

  Curve values;
  std::string samples;  ///< What the values are of. They fit only where this is the same.
  std::string setting;  ///< How the step names its file. It is empty for a captured background.
};

/// What a running daemon has been told, over its settings file. It is what `state` keeps.
struct LiveValues {
  bool operator==(const LiveValues& other) const {
    return overrides == other.overrides && curves == other.curves;
  }

  /// Leaves out all that only a reconfiguration can set.
  LiveValues tuning_only() const;

  std::vector<std::string> overrides;         ///< Applied after the command line's.
  std::map<std::string, KeptCurve> curves{};  ///< By their keys inside `pipeline`.
};

/// A daemon's settings, with all that they were made from. Each change gives a new one or throws an
/// Error, so it is made wholly or not at all.
class LiveSettings {
 public:
  using Assignments = std::vector<std::string>;

  explicit LiveSettings(const SettingsOrigin& origin);

  const Settings& settings() const { return settings_; }
  const LiveValues& values() const { return values_; }
  const SettingsOrigin& origin() const { return origin_; }
  /// Whether the change that gave these needs a new engine and new pools.
  bool needs_rebuild() const { return needs_rebuild_; }

  /// Reads the settings file and all curve files again.
  LiveSettings reloaded(const Assignments& set, bool forget) const;
  /// Reads only the files of the steps that it changes.
  LiveSettings tuned(const Assignments& set) const;
  /// Forgets what was set live inside one key, and reads only its files.
  LiveSettings without(const std::string& key) const;
  LiveSettings with_background(const Curve& mean_line) const;
  /// Drops the live values that no longer fit, each with a warning.
  LiveSettings reconfigured(const Assignments& set) const;
  /// Takes the values of an earlier run, and opens no file whose curve they keep. Drops those that
  /// no longer fit, and says why in `dropped`.
  LiveSettings restored(const LiveValues& values, std::vector<std::string>& dropped) const;

 private:
  void read_tuned(const LiveSettings& earlier, const Assignments& set);
  void assign(const Assignments& set);
  bool has_capture() const;
  bool drop(const std::string& setting);
  std::vector<std::string> read_what_fits(const Settings& running, const LiveSettings* earlier,
                                          const Assignments& set);
  Settings read_shape() const;
  void read_curves(const Settings& shape, const LiveSettings* earlier, const Assignments& set);
  std::vector<std::string> take_kept_curves(const Settings& shape, const Assignments& set,
                                            Draft& draft, KnownCurves& known) const;
  void keep_curves();

  SettingsOrigin origin_;
  Draft written_;  // The file and the command line, as they were last read.
  LiveValues values_;
  Settings settings_;
  bool needs_rebuild_ = false;
  bool is_restoring_ = false;  // Kept curves stand in even for files that are still there.
};

/// Lists all that decides what a background's values mean. State files hold this text and are
/// matched by it, so its wording for given settings must never change.
std::string describe_samples(const Settings& settings);

}  // namespace spectrad::config
