// Support for changing the settings of a running daemon.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings/settings.hpp"

namespace spectrad::config {

/// Lists what differs, as in "output.scale (linear to db), pipeline.window (new values)". It is
/// empty if nothing does.
std::string describe_changes(const Settings& running, const Settings& next);

/// Prints the settings that these overrides have made, each whole, for a settings file. It is empty
/// if there are none.
std::string changes_as_yaml(const Settings& settings, const std::vector<std::string>& overrides);

/// Throws an Error that names each key that differs in `next` but cannot change between two frames.
void check_live_change(const Settings& running, const Settings& next);

/// Throws an Error that names each key that differs in `next` but needs a restart even so.
void check_reconfiguration(const Settings& running, const Settings& next);

/// Whether a key is `outer` itself, or lies inside it.
bool is_within(const std::string& key, const std::string& outer);

/// Returns the setting that can be tuned live and holds this key, such as pipeline.dispersion for
/// pipeline.dispersion.a2.
std::optional<std::string> live_setting_of(const std::string& key);

/// Adds KEY=VALUE to overrides that apply in order. A later value for a key replaces the earlier
/// one and any for keys inside it, so the list stays short.
void add_override(std::vector<std::string>& overrides, const std::string& assignment);

}  // namespace spectrad::config
