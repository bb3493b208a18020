#pragma once

#include <filesystem>
#include <optional>

namespace spectrad {

/// The clock and temperature of a Jetson's GPU, from sysfs. A desktop's driver reports neither
/// there.
struct GpuSensors {
  std::optional<double> hertz;
  std::optional<double> lowest_hertz;   ///< The lowest clock that the governor may choose.
  std::optional<double> highest_hertz;  ///< The highest clock in this power mode.
  std::optional<double> celsius;
};

GpuSensors read_gpu_sensors(const std::filesystem::path& root = "/");

}  // namespace spectrad
