#include <iostream>

#include "common/base/errors.hpp"
#include "tools/doctor/checks.hpp"
#include "tools/spectractl/commands.hpp"
#include "tools/spectractl/flags.hpp"

namespace spectrad::ctl {

void run_doctor(const Arguments& arguments) {
  SettingsOrigin origin;
  std::string root = "/";
  double rate = 0;
  CommandLine line(
      "spectractl doctor [options]\n\n"
      "Checks that this machine suits the settings, and gives a command for each fault.");
  line.option("rate,r", "N", rate, "frames a second that the network should carry")
      .option("root", "FOLDER", root, "read /sys, /proc, /dev, /etc and /var under this folder")
      .settings(origin);
  if (!line.parse(arguments)) return;
  require_in_range("--rate", rate);
  if (std::error_code error; !std::filesystem::is_directory(root, error)) {
    throw bad_call("--root: {} is not a folder", root);
  }

  doctor::Setup setup{load_settings(origin), origin.file, root, rate};
  log_warnings(setup.settings);
  if (rate == 0) setup.rate = setup.settings.source.rate;
  doctor::Findings findings;
  for (const auto check :
       {doctor::check_engines, doctor::check_job, doctor::check_resources,
        doctor::check_device_nodes, doctor::check_board, doctor::check_network}) {
    check(setup, findings);
  }
  std::cout << findings.to_table() << std::flush;
  if (const std::size_t failures = findings.count(doctor::Verdict::failure)) {
    throw unavailable("{} check{} failed", failures, failures == 1 ? "" : "s");
  }
}

}  // namespace spectrad::ctl
