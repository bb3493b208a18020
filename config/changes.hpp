// What a running daemon needs in order to change its settings.
#pragma once

#include <string>
#include <vector>

#include "config/settings.hpp"

namespace spectrad::config {

/// Throws an Error that names each key in which `next` differs but cannot without a restart.
void check_live_change(const Settings& running, const Settings& next);

/// Adds KEY=VALUE to overrides that apply in order, and takes out those that it makes void, so that
/// a slider's thousands leave one.
void add_override(std::vector<std::string>& overrides, const std::string& assignment);

}  // namespace spectrad::config
