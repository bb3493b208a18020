#include "tools/bench/report.hpp"

#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

namespace spectrad::bench {
namespace {

double speedup(const Group& group, const Timing& timing) {
  return group.timings.front().microseconds / timing.microseconds;
}

}  // namespace

std::string to_table(const Report& report) {
  constexpr const char* kRow = "{:<44}{:>10}{:>10}{:>9}{:>10}\n";
  std::string text;
  for (const auto& [name, value] : report.facts) text += fmt::format("{:<10}{}\n", name, value);
  for (const Group& group : report.groups) {
    text += "\n" + fmt::format(kRow, group.title, "us/frame", group.has_baseline ? "speed-up" : "",
                               "GB/s", "error");
    for (const Timing& timing : group.timings) {
      text +=
          fmt::format(kRow, "  " + timing.name, fmt::format("{:.1f}", timing.microseconds),
                      group.has_baseline ? fmt::format("{:.2f}x", speedup(group, timing)) : "",
                      timing.bytes == 0 ? ""
                                        : fmt::format("{:.1f}", static_cast<double>(timing.bytes) /
                                                                    timing.microseconds / 1e3),
                      timing.error ? fmt::format("{:.1e}", *timing.error) : "");
      std::string details;
      for (const auto& [name, value] : timing.details) {
        if (value != 0)
          details += fmt::format("{} {} {:.0f}", details.empty() ? "   " : ",", name, value);
      }
      if (!details.empty()) text += details + "\n";
    }
  }
  for (const std::string& reason : report.left_out) text += "\nLeft out: " + reason + "\n";
  for (const auto& [aim, yaml] : report.advice) text += fmt::format("\n# For {}:\n{}\n", aim, yaml);
  return text;
}

std::string to_json(const Report& report) {
  nlohmann::json json{{"left_out", report.left_out}};
  for (const auto& [aim, yaml] : report.advice) json["advice"][aim] = yaml;
  for (const auto& [name, value] : report.facts) json[name] = value;
  for (const Group& group : report.groups) {
    for (const Timing& timing : group.timings) {
      nlohmann::json& entry = json["results"][group.name][timing.name];
      entry = {{"microseconds", timing.microseconds}, {"bytes", timing.bytes}};
      if (group.has_baseline) entry["speedup"] = speedup(group, timing);
      for (const auto& [name, value] : timing.details) entry[name] = value;
      if (timing.error) entry["error"] = *timing.error;
    }
  }
  return json.dump(2) + "\n";
}

}  // namespace spectrad::bench
