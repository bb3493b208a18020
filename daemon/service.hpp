#pragma once

#include "config/settings.hpp"

namespace spectrad {

/// Runs the daemon until a signal or the end of its file. Throws an Error if it fails.
/// `origin` is where a reload reads the settings again.
void serve(const Settings& settings, const SettingsOrigin& origin, EngineMaker engine_maker);

}  // namespace spectrad
