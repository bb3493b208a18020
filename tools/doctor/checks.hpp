// What spectractl doctor looks at. It changes nothing.
#pragma once

#include <filesystem>

#include "config/settings.hpp"
#include "tools/doctor/finding.hpp"

namespace spectrad::doctor {

struct Setup {
  /// How bad it is if the GPU cannot be used.
  Verdict without_gpu() const {
    switch (settings.engine.backend) {
      case Backend::cuda: return Verdict::failure;
      case Backend::cpu: return Verdict::ok;
      default: return Verdict::warning;
    }
  }

  /// The command that changes these settings, each given as KEY=VALUE.
  std::string command_to_set(const std::vector<std::string>& assignments) const;

  Settings settings;
  std::string file;            ///< That they came from, if any.
  std::filesystem::path root;  ///< Of /sys, /proc, /dev, /etc and /var.
  double rate = 0;             ///< Frames a second that it should carry; 0 if not known.
};

/// The GPU and its driver, then each engine in each memory mode against the CPU.
void check_engines(const Setup& setup, Findings& findings);

/// The files that the settings name, and the memory that they need.
void check_resources(const Setup& setup, Findings& findings);

/// Whether the caller and the service's user may open the GPU.
void check_device_nodes(const Setup& setup, Findings& findings);

/// A Jetson's power mode, clock and temperature.
void check_board(const Setup& setup, Findings& findings);

/// Socket buffers, and what each link can carry.
void check_network(const Setup& setup, Findings& findings);

}  // namespace spectrad::doctor
