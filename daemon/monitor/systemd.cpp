#include "daemon/monitor/systemd.hpp"

#include <systemd/sd-daemon.h>

#include <cinttypes>

namespace spectrad::systemd {

void ready() {
  ::sd_notify(0, "READY=1");
}

void reloading() {
  ::sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, monotonic_ns() / 1000);
}

void stopping() {
  ::sd_notify(0, "STOPPING=1");
}

void ask_for_time_to_compile() {
  // A kernel takes seconds, so this leaves room for a slow and busy board.
  constexpr std::chrono::microseconds kTime = std::chrono::minutes(3);
  ::sd_notifyf(0, "EXTEND_TIMEOUT_USEC=%" PRIu64, static_cast<std::uint64_t>(kTime.count()));
}

void status(const std::string& text) {
  ::sd_notifyf(0, "STATUS=%s", text.c_str());
}

std::optional<Seconds> watchdog_timeout() {
  std::uint64_t microseconds = 0;
  if (::sd_watchdog_enabled(0, &microseconds) <= 0) return std::nullopt;
  return std::chrono::microseconds(microseconds);
}

void alive() {
  ::sd_notify(0, "WATCHDOG=1");
}

}  // namespace spectrad::systemd
