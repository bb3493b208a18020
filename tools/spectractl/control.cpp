// The commands that use the control socket.
#include <spdlog/fmt/fmt.h>

#include <iostream>
#include <string>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "config/settings/path_keys.hpp"
#include "spectrad/control.hpp"
#include "tools/spectractl/commands.hpp"
#include "tools/spectractl/flags.hpp"
#include "tools/spectractl/status_text.hpp"

namespace spectrad::ctl {
namespace {

/// The flags that locate the control socket.
struct ControlTarget : Target {
  /// Returns false if it printed the help instead.
  bool parse(CommandLine& line, const Arguments& arguments) {
    line.option("control", "PATH", path, "the daemon's control socket; by default, from --config")
        .option("timeout", "SECONDS", timeout, "how long to wait for the answer; by default 30");
    add_flags(line);
    return line.parse(arguments);
  }

  Control control() const {
    require_in_range("timeout", timeout);
    const auto limit = timeout == 0
                           ? std::chrono::milliseconds::max()
                           : std::chrono::ceil<std::chrono::milliseconds>(Seconds(timeout));
    return Control(address(), wait(), limit);
  }

  std::string address() const {
    if (!path.empty()) return path;
    const auto url = load_client_settings(origin).control;
    if (!url) {
      throw bad_call(
          "give --control PATH, or --config with the daemon's settings; they must have "
          "control: PATH");
    }
    return address_of(*url);
  }

  std::string path;
  double timeout = 30;
};

void print_warnings(const Answer& answer) {
  for (const std::string& warning : answer.warnings()) std::cerr << "warning: " << warning << '\n';
}

void print_generation(const Answer& answer) {
  print_warnings(answer);
  std::cout << "generation " << answer.generation() << std::endl;
}

/// The daemon is in another folder than this command's user, so it is sent absolute paths.
Arguments with_absolute_paths(Arguments assignments) {
  for (std::string& assignment : assignments) assignment = config::from_current_folder(assignment);
  return assignments;
}

template <class Send>
void assign(const Arguments& arguments, const char* usage, const char* example, Send send) {
  Arguments assignments;
  ControlTarget target;
  CommandLine line(usage);
  if (!target.parse(line.operands(assignments, -1), arguments)) return;
  if (assignments.empty()) throw bad_call("KEY=VALUE is needed, such as {}", example);
  assignments = with_absolute_paths(assignments);
  print_generation(send(target.control(), assignments));
}

}  // namespace

void reload(const Arguments& arguments) {
  Arguments assignments;
  bool forget = false;
  ControlTarget target;
  CommandLine line(
      "spectractl reload [KEY=VALUE...] [options]\n\nHas a daemon read its settings and their "
      "curve files again, with any changes, and prints the new generation.");
  line.flag("forget", forget, "also drop all that was set, captured or reconfigured live");
  if (!target.parse(line.operands(assignments, -1), arguments)) return;
  assignments = with_absolute_paths(assignments);
  const Answer answer = target.control().reload(assignments, forget);
  print_generation(answer);
  if (answer.size("/set") > 0) {
    std::cerr << "still in effect over the file, until --forget: " << list_live_values(answer)
              << '\n';
  }
}

void set(const Arguments& arguments) {
  assign(arguments,
         "spectractl set KEY=VALUE... [options]\n\nChanges these settings of a running daemon "
         "between two frames, reads nothing else again, and prints the new generation.",
         "pipeline.dispersion.a2=2e-5", std::mem_fn(&Control::set));
}

void reconfigure(const Arguments& arguments) {
  assign(arguments,
         "spectractl reconfigure KEY=VALUE... [options]\n\nChanges any key of a running daemon's "
         "frame, pipeline, scan and outputs, and prints the new generation. Senders and clients "
         "must then connect again.",
         "frame.lines=512", std::mem_fn(&Control::reconfigure));
}

void capture_background(const Arguments& arguments) {
  int frames = 10;
  ControlTarget target;
  CommandLine line(
      "spectractl capture-background [options]\n\nMakes the mean line of the next frames a running "
      "daemon's background, and prints the new generation.");
  line.option("frames", "N", frames, "how many; by default 10");
  if (!target.parse(line, arguments)) return;
  if (frames < 1) throw bad_call("--frames is 1 or more, not {}", frames);
  print_generation(target.control().capture_background(frames));
}

void recording(const Arguments& arguments) {
  Arguments words;
  int volumes = 0;
  ControlTarget target;
  CommandLine line(
      "spectractl recording start|stop [NAME] [options]\n\nStarts or ends a file of a running "
      "daemon's file publisher, and prints its path. NAME is needed if there are several.");
  line.option("volumes", "N", volumes, "start with the next volume, and stop after so many");
  if (!target.parse(line.operands(words, 2), arguments)) return;
  words.resize(2);
  if (words[0] != "start" && words[0] != "stop")
    throw bad_call("expected start or stop, got {}", in_quotes(words[0]));
  if (volumes < 0) throw bad_call("--volumes is 1 or more, not {}", volumes);
  if (volumes > 0 && words[0] == "stop") throw bad_call("--volumes goes only with start");
  const Control control = target.control();
  const Answer answer = words[0] == "start" ? control.start_recording(words[1], volumes)
                                            : control.stop_recording(words[1]);
  print_warnings(answer);
  std::cout << answer.path() << std::endl;
}

void status(const Arguments& arguments) {
  bool as_json = false;
  ControlTarget target;
  CommandLine line(
      "spectractl status [options]\n\nShows a running daemon's counts, its publishers and its "
      "slowest recent frames.");
  line.flag("json", as_json, "print the daemon's whole answer, which has the settings too");
  if (!target.parse(line, arguments)) return;
  const Answer answer = target.control().status();
  std::cout << (as_json ? answer.json() + '\n' : describe_status(answer)) << std::flush;
}

}  // namespace spectrad::ctl
