// Support for changing the settings of a running daemon.
#pragma once

#include <string>
#include <vector>

#include "config/settings.hpp"

namespace spectrad::config {

/// Throws an Error that names each key that differs in `next` but cannot change without a restart.
void check_live_change(const Settings& running, const Settings& next);

/// Adds KEY=VALUE to overrides that apply in order. A later value for a key replaces the earlier
/// one and any for keys inside it, so the list stays short.
void add_override(std::vector<std::string>& overrides, const std::string& assignment);

}  // namespace spectrad::config
