// Settings as a recording's side file keeps them: with the values of their curves.
#pragma once

#include <string>
#include <vector>

#include "config/settings/settings.hpp"

namespace spectrad::config {

/// Numbers and flags become JSON's own.
std::string to_json(const Node& document);

/// Returns a JSON object with `settings`, `curves`, and the text of any `code`.
std::string to_recorded(const Settings& settings);

/// Reads back those that decide the results, and takes the rest from the defaults. It opens no
/// curve's file, unless an override changes that step or `frame`. It never takes the recorded code,
/// and refuses unless an override names code again. `origin` is only for messages.
Settings from_recorded(const std::string& json, const std::string& origin,
                       const std::vector<std::string>& overrides);

}  // namespace spectrad::config
