#pragma once

#include <memory>

#include "config/settings.hpp"
#include "daemon/core/slot_pool.hpp"

namespace spectrad {

/// The engine and all the memory that frames will ever use, warmed up.
struct Resources {
  Layout layout;  ///< It says which outputs are in use.
  std::unique_ptr<Engine> engine;
  std::unique_ptr<SlotPool> spectra;
  std::vector<std::unique_ptr<SlotPool>> results;  ///< One for each output; null if unused.
  Seconds warm_up{0};                              ///< How long the slowest first frame took.
};

/// Logs what they cost. If memory is short, the Error gives the size and the settings to lower.
Resources acquire_resources(const Settings& settings, EngineMaker engine_maker);

}  // namespace spectrad
