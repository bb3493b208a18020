#pragma once

#include <memory>

#include "config/settings.hpp"
#include "daemon/core/slot_pool.hpp"

namespace spectrad {

/// The engine and all the memory that frames will ever use, warmed up.
struct Resources {
  std::unique_ptr<Engine> engine;
  std::unique_ptr<SlotPool> spectra;
  std::unique_ptr<SlotPool> magnitudes;
  Seconds warm_up{0};  ///< How long the slowest first frame took.
};

/// Logs what they cost. If memory is short, the Error gives the size and the settings to lower.
Resources acquire_resources(const Settings& settings, EngineMaker engine_maker);

}  // namespace spectrad
