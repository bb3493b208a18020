#include "common/base/progress.hpp"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "common/base/log.hpp"

namespace spectrad {

constexpr const char* kEraseLine = "\x1b[K";

ProgressLine::ProgressLine(std::string unit)
    : unit_(std::move(unit)), on_terminal_(::isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (on_terminal_ && stderr_has_room()) std::cerr << kEraseLine;
}

void ProgressLine::show(std::uint64_t done, std::optional<std::uint64_t> total) {
  const Deadline now = Clock::now();
  if (!on_terminal_ || now < next_ || !stderr_has_room()) return;
  next_ = after(Seconds(0.1), now);

  const double rate = static_cast<double>(done) / Seconds(now - started_).count();
  const std::string count = total && *total > 0 ? fmt::format("{} of {} {} ({}%)", done, *total,
                                                              unit_, 100 * done / *total)
                                                : fmt::format("{} {}", done, unit_);
  std::string left;
  if (total && done > 0 && done <= *total) {
    const std::int64_t seconds = std::llround(std::ceil(static_cast<double>(*total - done) / rate));
    left = fmt::format(", {}:{:02} left", seconds / 60, seconds % 60);
  }
  // The cursor returns to the margin, so that a log line overwrites this one.
  std::cerr << fmt::format("{}{}, {:.0f} a second{}\r", kEraseLine, count, rate, left);
}

}  // namespace spectrad
