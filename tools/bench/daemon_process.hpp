#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "common/base/clock.hpp"
#include "pipeline/layout.hpp"
#include "spectrad/client.hpp"

namespace spectrad::bench {

/// Runs `work` in a process of its own, which ends with this object at the latest.
class Child {
 public:
  /// `work` must not use CUDA, which does not survive a fork.
  explicit Child(const std::function<void()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t id() const { return id_; }
  bool ended();
  /// Waits for its end, and returns whether it succeeded.
  bool wait();
  /// True once it has ended by an exception or a signal.
  bool failed() { return ended() && status_ != 0; }

 private:
  pid_t id_;
  bool ended_ = false;
  int status_ = 0;
};

using Overrides = std::vector<std::string>;

inline Overrides operator+(Overrides some, const Overrides& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

/// A temporary folder with an empty file named `log`.
struct WorkFolder {
  WorkFolder();
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder();

  std::filesystem::path path;
};

/// Turns a Child into the program of this name that lies beside this one. It runs in the folder,
/// and writes its log there.
void exec_program(const char* name, const std::vector<std::string>& arguments,
                  const WorkFolder& folder);

/// Runs the spectrad that lies beside this program, with one blocking publisher. Its sockets are in
/// a temporary folder.
class DaemonProcess {
 public:
  /// Returns when it is ready. Throws its log if it will not start.
  DaemonProcess(const FrameShape& frame, const Overrides& overrides);

  std::string source_url() { return wait_for_log("source.url: listening on "); }
  std::string http_url() { return wait_for_log("http: listening on "); }
  std::string control_url() { return wait_for_log("control: listening on "); }
  /// Returns once the daemon has let the client in.
  Receiver connect();
  double resident_mebibytes() const;
  /// The CPU time of all the daemon's threads since it started.
  Seconds cpu_time() const;

 private:
  /// Waits until `text` is in the log, and returns the word that follows it.
  std::string wait_for_log(const std::string& text);

  WorkFolder folder_;
  Child child_;
};

}  // namespace spectrad::bench
