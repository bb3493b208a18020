#pragma once

#include <filesystem>
#include <optional>

namespace spectrad {

/// What sysfs says of a Jetson's GPU. A desktop's driver puts none of it there.
struct GpuSensors {
  std::optional<double> hertz;
  std::optional<double> lowest_hertz;   ///< That the governor may choose.
  std::optional<double> highest_hertz;  ///< In this power mode.
  std::optional<double> celsius;
};

GpuSensors read_gpu_sensors(const std::filesystem::path& root = "/");

}  // namespace spectrad
