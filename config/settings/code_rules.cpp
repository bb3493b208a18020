#include "config/settings/code_rules.hpp"

#include <array>

namespace spectrad::config {
namespace {

constexpr const char* kCode = "pipeline.code";
constexpr const char* kCodeParameters = "pipeline.code.parameters";
constexpr std::array<const char*, 2> kSourcesOfCode{"pipeline.code.file", "pipeline.code.text"};

bool has_key(const Node& document, const char* key) {
  return document.along(key).kind != Node::Kind::empty;
}

}  // namespace

bool holds_code(const std::string& key) {
  return key == kCode;
}

void check_brings_no_code(const Draft& written, const std::vector<std::string>& overrides) {
  if (overrides.empty()) return;
  // With the written code taken out, whatever is there came from an override, however spelled.
  const Node brought = written.with({"pipeline.code={}"}).with(overrides).document;
  for (const char* key : kSourcesOfCode) {
    if (!has_key(brought, key)) continue;
    throw Refusal(key,
                  fmt::format("{}: code comes only from the settings file or the daemon's command "
                              "line; change it there, and reload",
                              key));
  }
  check_adds_no_parameter(written.document, brought,
                          "only those of the settings file and the command line can be set live, "
                          "and reload --forget drops one that was");
}

void check_adds_no_parameter(const Node& running, const Node& next, const char* advice) {
  const auto is_curve = [](const Node& parameter) { return parameter.kind == Node::Kind::map; };
  for (const Node& parameter : next.along(kCodeParameters).children) {
    const Node& before = running.along(kCodeParameters)[parameter.name];
    const bool is_new = before.kind == Node::Kind::empty;
    if (!is_new && is_curve(before) == is_curve(parameter)) continue;
    const std::string key = join_key(kCodeParameters, parameter.name);
    const char* const problem = is_new             ? "the code has no such parameter"
                                : is_curve(before) ? "the code has it as a curve"
                                                   : "the code has it as a number";
    throw Refusal(key, fmt::format("{}: {}; {}", key, problem, advice));
  }
}

void leave_out_code(Node& recorded) {
  for (const char* key : kSourcesOfCode) {
    if (has_key(recorded, key)) recorded.at(key).kind = Node::Kind::empty;
  }
}

void check_code_is_named(const Node& recorded, const Node& now, const std::string& origin) {
  const Node& code = now.along(kCode);
  const bool is_named = std::any_of(kSourcesOfCode.begin(), kSourcesOfCode.end(),
                                    [&](const char* key) { return has_key(now, key); });
  if (recorded.along(kCode).kind != Node::Kind::map || is_named || code.kind == Node::Kind::scalar)
    return;
  throw bad_settings(
      "{}: it was recorded with pipeline.code, and code never runs from a recording. Read the text "
      "under \"code\" in that file, and name it with --set pipeline.code.file=FILE; or go without "
      "it, with --set pipeline.code=none",
      origin);
}

}  // namespace spectrad::config
