#include <iostream>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "tools/spectractl/commands.hpp"

namespace spectrad::ctl {
namespace {

struct Command {
  const char* name;
  void (*run)(const Arguments&);
  const char* purpose;
};

void help(const Arguments& arguments);

constexpr std::array kCommands{
    Command{"process", process, "turn a file of spectra into a file of results, with no daemon"},
    Command{"send", send, "feed a daemon from a file or the simulator"},
    Command{"watch", watch, "show a publisher's rate, losses and latency by stage"},
    Command{"record", record, "save frames from a publisher"},
    Command{"replay", replay, "process a recording of spectra again"},
    Command{"snapshot", snapshot, "save the next frame as a picture or an array"},
    Command{"calibrate", calibrate, "find background, dispersion and levels from a recording"},
    Command{"status", status, "show a daemon's counts, publishers and slowest frames"},
    Command{"set", set, "change live settings of a running daemon"},
    Command{"capture-background", capture_background, "take its background from the next frames"},
    Command{"recording", recording, "start or stop one of its recordings"},
    Command{"reconfigure", reconfigure, "switch it to another frame, scan or set of outputs"},
    Command{"reload", reload, "have a daemon read its settings again"},
    Command{"doctor", run_doctor, "check this machine, and say how to mend it"},
    Command{"bench", benchmark, "time the engines on this machine"},
    Command{"help", help, "list the commands, or one command's options"},
};

std::string usage() {
  std::string text = "Usage: spectractl COMMAND [options]\n\n";
  for (const Command& command : kCommands) {
    text += fmt::format("  {:<20}{}\n", command.name, command.purpose);
  }
  return text + "\nspectractl help COMMAND tells more.";
}

const Command& find_command(const std::string& name) {
  for (const Command& command : kCommands) {
    if (name == command.name) return command;
  }
  throw bad_call("{} is not a command\n{}", in_quotes(name), usage());
}

void help(const Arguments& arguments) {
  Arguments names;
  CommandLine line("spectractl help [COMMAND]\n\nLists the commands, or one command's options.");
  if (!line.operands(names, 1).parse(arguments)) return;
  if (names.empty()) {
    std::cout << usage() << '\n';
  } else {
    find_command(names.front()).run({"--help"});
  }
}

void run(const Arguments& arguments) {
  if (arguments.empty()) throw bad_call("a command is needed\n{}", usage());
  const std::string& name = arguments.front();
  if (name == "--help" || name == "-h") {
    help({});
  } else if (name == "--version") {
    std::cout << "spectractl " SPECTRAD_VERSION " (" SPECTRAD_FEATURES ")\n";
  } else {
    find_command(name).run({arguments.begin() + 1, arguments.end()});
  }
}

}  // namespace
}  // namespace spectrad::ctl

int main(int argc, char** argv) {
  return spectrad::run_program(argc, argv, spectrad::ctl::run);
}
