#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/settings/settings.hpp"

namespace spectrad::doctor {

enum class Verdict {
  ok,
  warning,  ///< The daemon runs, but more slowly or less reliably than it could.
  failure,  ///< With these settings it will not run, or will give wrong results.
};

struct Finding {
  Verdict verdict;
  std::string topic;
  std::string text;
  std::string remedy;  ///< A shell command that fixes the problem.
};

class Findings {
 public:
  void ok(std::string topic, std::string text) {
    add(Verdict::ok, std::move(topic), std::move(text), "");
  }
  void add(Verdict verdict, std::string topic, std::string text, std::string remedy) {
    all_.push_back({verdict, std::move(topic), std::move(text), std::move(remedy)});
  }

  std::size_t count(Verdict verdict) const;
  std::string to_table() const;

 private:
  std::vector<Finding> all_;
};

/// Quotes untrusted text as one word of a shell command.
std::string shell_word(const std::string& text);

// The checks of spectractl doctor. None of them changes anything.

/// The settings and the machine that are being checked.
struct Setup {
  /// The verdict to give if the GPU cannot be used.
  Verdict without_gpu() const {
    if (settings.engine.has_code) return Verdict::failure;
    switch (settings.engine.backend) {
      case Backend::cuda: return Verdict::failure;
      case Backend::cpu: return Verdict::ok;
      default: return Verdict::warning;
    }
  }

  /// Returns the command that changes these settings, each given as KEY=VALUE.
  std::string command_to_set(const std::vector<std::string>& assignments) const;

  Settings settings;
  std::string file;            ///< The file that the settings came from, if any.
  std::filesystem::path root;  ///< The folder that holds sys, proc, dev, etc and var.
  double rate = 0;             ///< The frames a second to plan for; 0 if that is not known.
};

/// Checks the GPU and its driver, and tests each engine in each memory mode against a plain DFT.
void check_engines(const Setup& setup, Findings& findings);

/// Compiles the settings' job and any code, and compares its results on the GPU with the CPU's.
void check_job(const Setup& setup, Findings& findings);

/// Checks the files that the settings name, and the memory that they need.
void check_resources(const Setup& setup, Findings& findings);

/// Checks whether the caller and the service's user may open the GPU.
void check_device_nodes(const Setup& setup, Findings& findings);

/// Checks a Jetson's power mode, clock and temperature.
void check_board(const Setup& setup, Findings& findings);

/// Checks socket buffers, and what each link can carry.
void check_network(const Setup& setup, Findings& findings);

}  // namespace spectrad::doctor
