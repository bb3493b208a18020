// Steers a daemon through its control socket. It is part of the client library.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "spectrad/error.hpp"

namespace spectrad {

/// What the daemon said. docs/protocol.md lists the members of each answer.
class Answer {
 public:
  explicit Answer(std::string json) : json_(std::move(json)) {}

  /// The whole answer, as one JSON object.
  const std::string& json() const { return json_; }

  /// The generation of the settings in effect, as the frames' headers give it.
  std::uint32_t generation() const;
  /// The file of the recording that was started or stopped.
  std::string path() const;
  std::vector<std::string> warnings() const;

  /// These functions take a JSON pointer, such as "/counters/received" or "/publishers/0/state".
  /// The last three throw an Error if nothing of the kind is there.
  bool has(const std::string& pointer) const;
  double number(const std::string& pointer) const;
  /// A value that is no string comes as JSON.
  std::string text(const std::string& pointer) const;
  std::size_t size(const std::string& pointer) const;

 private:
  std::string json_;
};

/// Each call makes its own connection, so a Control outlasts restarts of the daemon, and any number
/// of threads may share one. A refusal is an Error of Cause::settings, and has changed nothing.
class Control {
 public:
  using Assignments = std::vector<std::string>;  ///< Each is KEY=VALUE, as for --set.

  /// `path` is the daemon's `control`. If nothing listens there, each call tries for `wait`. It
  /// then waits `timeout` for the answer.
  explicit Control(std::string path, std::chrono::milliseconds wait = {},
                   std::chrono::milliseconds timeout = std::chrono::seconds(30));

  Answer status() const;
  /// Changes live settings between two frames.
  Answer set(const Assignments& assignments) const;
  /// Has the settings file and the curve files read again. `forget` drops all live values.
  Answer reload(const Assignments& assignments = {}, bool forget = false) const;
  /// Returns once the mean line of the next frames is the background.
  Answer capture_background(int frames = 10) const;
  /// A file publisher's name may be left out if there is only one.
  Answer start_recording(const std::string& publisher = "") const;
  /// The file begins with the next volume, and is completed after so many; 0 is no limit. This
  /// returns at once, and status() shows the publisher as idle when the file is complete.
  Answer start_recording(const std::string& publisher, int volumes) const;
  /// Returns once the file is complete.
  Answer stop_recording(const std::string& publisher = "") const;
  /// Changes any key of `frame`, `pipeline`, `scan` and the outputs. It closes all senders and
  /// clients, which may reconnect at once.
  Answer reconfigure(const Assignments& assignments) const;

 private:
  std::string path_;
  std::chrono::milliseconds wait_;
  std::chrono::milliseconds timeout_;
};

}  // namespace spectrad
