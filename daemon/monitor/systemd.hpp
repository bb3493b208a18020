// Notifications to systemd. Without systemd they do nothing.
#pragma once

#include <optional>
#include <string>

#include "common/base/clock.hpp"

namespace spectrad::systemd {

/// Reports readiness, at the start and at the end of each reload.
void ready();
void reloading();
void stopping();
/// Asks for the time that compiling a kernel may take. That puts off the timeout of a start or a
/// reload, and the watchdog until the next alive().
void ask_for_time_to_compile();
/// Sets the line that `systemctl status` shows.
void status(const std::string& text);

/// How long systemd waits for alive() before it kills the process, if the watchdog is on.
std::optional<Seconds> watchdog_timeout();
void alive();

}  // namespace spectrad::systemd
