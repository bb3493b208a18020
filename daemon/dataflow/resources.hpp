#pragma once

#include <memory>
#include <string>

#include "config/settings/settings.hpp"
#include "daemon/dataflow/slot_pool.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// Why `engine: auto` took cuFFT, which settings would suit the fused engine, and what they would
/// do to the results. `resamples` tells whether the settings already have a `pipeline.resample`.
std::string advise_fused_size(const Layout& layout, bool resamples);

/// The engine and all the memory that frames will ever use, warmed up.
struct Resources {
  Layout layout;                   ///< The layout says which outputs are in use.
  std::shared_ptr<Engine> engine;  ///< A compilation that is under way may keep it longer.
  std::unique_ptr<SlotPool> spectra;
  std::vector<std::unique_ptr<SlotPool>> results;  ///< One for each output; null if unused.
  Seconds warm_up{0};                              ///< How long the slowest first frame took.
};

/// Allocates the resources, compiles for the tuning, and logs their size. If memory is short, the
/// Error gives the size and the settings to lower.
Resources acquire_resources(const Settings& settings, EngineMaker engine_maker);

}  // namespace spectrad
