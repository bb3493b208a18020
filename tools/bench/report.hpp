#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace spectrad::bench {

struct Timing {
  std::string name;
  double microseconds;          ///< A frame, median.
  std::uint64_t bytes;          ///< Of its input and output; 0 to leave GB/s out.
  std::optional<double> error;  ///< Against another way to the same result.
  std::vector<std::pair<std::string, double>> details{};  ///< In microseconds, unless named.
};

/// Timings that may be compared. The first is the baseline, if the group has one.
struct Group {
  std::string name;
  std::string title;
  bool has_baseline;
  std::vector<Timing> timings;
};

struct Report {
  std::vector<std::pair<std::string, std::string>> facts;
  std::vector<Group> groups;
  std::vector<std::string> left_out;  ///< What could not be run here, and why.
  std::vector<std::pair<std::string, std::string>> advice;  ///< An aim, and the YAML for it.
};

std::string to_table(const Report& report);
std::string to_json(const Report& report);

}  // namespace spectrad::bench
