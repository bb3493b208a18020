#include <spdlog/spdlog.h>

#include <iostream>

#include "base/build.hpp"
#include "config/command_line.hpp"
#include "daemon/service.hpp"

namespace spectrad {
namespace {

void run(const Arguments& arguments) {
  SettingsOrigin origin;
  bool check = false;
  bool print_config = false;
  bool version = false;
  CommandLine line(
      "spectrad [options]\n\nTakes frames of spectra, and publishes their FFT magnitudes.");
  line.settings(origin)
      .flag("check", check, "validate the settings and the files that they name, then exit")
      .flag("print-config", print_config, "print the settings in effect as YAML, then exit")
      .flag("version", version, "print the version, then exit");
  if (!line.parse(arguments)) return;
  if (version) {
    std::cout << "spectrad " SPECTRAD_VERSION " (" SPECTRAD_FEATURES ")\n";
    return;
  }

  const Settings settings = load_settings(origin);
  spdlog::set_level(settings.log);
  if (check) check_files(settings);
  if (print_config) {
    std::cout << config::to_yaml(settings.document);
  } else if (check) {
    std::cout << "The settings are valid.\n";
  } else {
    serve(settings, origin);
  }
}

}  // namespace
}  // namespace spectrad

int main(int argc, char** argv) {
  return spectrad::run_program(argc, argv, spectrad::run);
}
