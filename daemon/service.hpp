#pragma once

#include "config/settings.hpp"

namespace spectrad {

/// Throws an Error if a file that the settings name cannot be read or written as they ask.
/// It opens no socket and changes nothing.
void check_files(const Settings& settings);

/// Runs the daemon until a signal or the end of its file. Throws an Error if it fails.
void serve(const Settings& settings);

}  // namespace spectrad
