#pragma once

#include "config/settings.hpp"

namespace spectrad {

/// Gives this thread, and all that it starts from now on, the cores and the priority asked for.
void apply_scheduling(const Settings& settings);

}  // namespace spectrad
