#pragma once

#include "config/settings.hpp"

namespace spectrad {

/// Applies `scheduling.cpus` and `scheduling.priority` to this thread and those that it starts
/// later.
void apply_scheduling(const Settings& settings);

}  // namespace spectrad
