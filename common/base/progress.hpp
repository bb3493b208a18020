#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/base/clock.hpp"

namespace spectrad {

/// A progress line on standard error that rewrites itself. It prints only to a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(std::string unit);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::uint64_t done, std::optional<std::uint64_t> total);

 private:
  std::string unit_;
  bool on_terminal_;
  Deadline started_ = Clock::now();
  Deadline next_ = started_;
};

}  // namespace spectrad
