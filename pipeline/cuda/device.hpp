#pragma once

#include <optional>
#include <string>

#include "pipeline/engine.hpp"

namespace spectrad::cuda {

struct Device {
  std::string name;
  int architecture = 0;  ///< 72 for sm_72.
  int multiprocessors = 0;
  bool integrated = false;
  bool maps_host_memory = false;
  bool has_managed_memory = false;
  bool migrates_on_demand = false;  ///< concurrentManagedAccess: false on Tegra.
  int index = 0;
};

Device query_device(int index = 0);

/// Each thread has its own current GPU, and starts with the first.
void make_current(const Device& device);

/// Resolves `automatic`, and throws if the device lacks the mode asked for.
MemoryMode choose_memory(const Device& device, MemoryMode wanted);

/// "11.4"
std::string toolkit_version();
std::string driver_version();

}  // namespace spectrad::cuda
