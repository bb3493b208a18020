#pragma once

#include "common/wire/control.hpp"
#include "config/settings.hpp"
#include "daemon/core/processor.hpp"

namespace spectrad {

/// Reads the settings again and retunes the pipeline, wholly or not at all. It runs on the main
/// thread, so no frame waits for a file to be read.
class Reloader {
 public:
  Reloader(const Settings& running, SettingsOrigin origin, Processor& processor, Metrics& metrics)
      : running_(running), origin_(std::move(origin)), processor_(processor), metrics_(metrics) {}

  /// Reloads, and logs the outcome.
  ControlReply reload(const ControlRequest& request);

  ControlReply refuse(const std::string& why);

  /// Refuses every later reload, so that systemd never gets READY after STOPPING.
  void close() { closed_ = true; }

 private:
  ControlReply apply(const ControlRequest& request);

  const Settings& running_;
  const SettingsOrigin origin_;
  Processor& processor_;
  Metrics& metrics_;
  std::vector<std::string>
      live_overrides_;  // They come from accepted requests, and apply after the command line's.
  bool closed_ = false;
};

}  // namespace spectrad
