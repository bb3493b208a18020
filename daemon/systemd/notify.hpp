// What the daemon tells systemd. Without systemd, none of it does anything.
#pragma once

#include <optional>
#include <string>

#include "common/base/clock.hpp"

namespace spectrad::systemd {

/// At the start, and at the end of each reload.
void ready();
void reloading();
void stopping();
/// The line that `systemctl status` shows.
void status(const std::string& text);

/// How long systemd waits for alive() before it ends the process, if it does.
std::optional<Seconds> watchdog_timeout();
void alive();

}  // namespace spectrad::systemd
