// What the live view may tune, which is the numbers and the words of the table's live rows.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "config/settings/live_settings.hpp"

namespace spectrad::config {

/// Lists the controls that apply to these settings. Each has its `key`, `section`, `help` and
/// `ways`, of which one is `chosen`. A way is a word or a form of the key: it has a `name`, the
/// `value` that selects it, and its `numbers`, each with its `path` inside that value.
nlohmann::json describe_controls(const LiveSettings& live);

/// Throws an Error unless the key is live, and can name no file and no code.
void check_control_key(const std::string& key);

/// Does the same for KEY=VALUE, and for all inside the value.
void check_control_value(const std::string& assignment);

}  // namespace spectrad::config
