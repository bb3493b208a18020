#include "tools/spectractl/status_text.hpp"

#include <spdlog/fmt/fmt.h>

#include <vector>

#include "common/base/text.hpp"
#include "common/transport/latencies.hpp"

namespace spectrad::ctl {
namespace {

std::string status_row(const std::string& name, const std::string& text) {
  std::string row = fmt::format("{:<12}", name);
  append_as_one_line(text, std::back_inserter(row));
  return row + '\n';
}

/// Lists counts of the status, such as "received 3, processed 2".
std::string list_counts(const Answer& status, const std::string& object,
                        std::initializer_list<const char*> names) {
  std::vector<std::string> counts;
  for (const char* name : names)
    counts.push_back(fmt::format("{} {}", name, status.text(object + "/" + name)));
  return fmt::format("{}", fmt::join(counts, ", "));
}

std::string publisher_rows(const Answer& status, std::size_t index) {
  const std::string at = fmt::format("/publishers/{}", index);
  const std::string name = status.text(at + "/name");
  std::string state = status.text(at + "/state");
  if (status.has(at + "/error")) {
    state += ": " + status.text(at + "/error");
  } else if (state == "recording") {
    state += " to " + status.text(at + "/path");
  }
  return status_row(fmt::format("publish[{}]", index),
                    fmt::format("{}{}{}: {}", name, name.empty() ? "" : ", ",
                                status.text(at + "/url"), state)) +
         status_row("", status.has(at + "/failures")
                            ? list_counts(status, at, {"sent", "dropped", "abandoned", "failures"})
                            : list_counts(status, at,
                                          {"sent", "dropped", "abandoned", "clients", "refused"}));
}

std::string slowest_rows(const Answer& status) {
  if (status.size("/slowest") == 0) return "";
  std::string text = fmt::format("\nThe slowest recent frames, in ms:\n{:>12}", "sequence");
  for (const auto& stage : kStages) text += fmt::format("{:>10}", stage.word);
  for (std::size_t i = 0; i < status.size("/slowest"); ++i) {
    text += fmt::format("\n{:>12}", status.text(fmt::format("/slowest/{}/sequence", i)));
    for (const auto& stage : kStages) {
      text += fmt::format("{:>10.3f}",
                          1e3 * status.number(fmt::format("/slowest/{}/stages/{}", i, stage.word)));
    }
  }
  return text + '\n';
}

}  // namespace

std::string list_live_values(const Answer& answer) {
  std::vector<std::string> values(answer.size("/set"));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = answer.text(fmt::format("/set/{}", i));
  return fmt::format("{}", fmt::join(values, " "));
}

std::string describe_status(const Answer& status) {
  std::string text = status_row("generation", status.text("/generation"));
  text += status_row("engine", status.text("/engine_description"));
  text += status_row("source", fmt::format("{}, {} x {} {}", status.text("/settings/source/url"),
                                           status.text("/settings/frame/lines"),
                                           status.text("/settings/frame/samples"),
                                           status.text("/settings/frame/format")));
  if (status.has("/view")) text += status_row("view", status.text("/view"));
  if (status.size("/set") > 0) text += status_row("set live", list_live_values(status));
  text += status_row("frames", list_counts(status, "/counters", {"received", "processed", "slow"}));
  text += status_row("dropped", list_counts(status, "/counters/dropped",
                                            {"incomplete", "missing", "malformed", "ring_full"}));
  for (std::size_t i = 0; i < status.size("/publishers"); ++i) text += publisher_rows(status, i);
  return text + slowest_rows(status);
}

}  // namespace spectrad::ctl
