#include "config/settings/recorded_settings.hpp"

#include <nlohmann/json.hpp>

#include "common/base/json_text.hpp"
#include "config/settings/code_rules.hpp"
#include "config/settings/draft.hpp"
#include "config/settings/sections.hpp"

namespace spectrad::config {
namespace {

nlohmann::json to_json_tree(const Node& node) {
  if (node.kind == Node::Kind::empty) return nullptr;
  if (node.kind == Node::Kind::scalar) {
    // Text becomes a number or a flag only if that reads back as the same text.
    const auto value = nlohmann::json::parse(node.text.substr(0, 32), nullptr, false);
    const bool is_plain = (value.is_number() || value.is_boolean()) && value.dump() == node.text;
    return is_plain ? value : nlohmann::json(node.text);
  }
  auto json = node.kind == Node::Kind::list ? nlohmann::json::array() : nlohmann::json::object();
  for (const Node& child : node.children) {
    if (node.kind == Node::Kind::list) {
      json.push_back(to_json_tree(child));
    } else if (child.kind != Node::Kind::empty) {
      json[child.name] = to_json_tree(child);
    }
  }
  return json;
}

/// Leaves out what concerns only the machine and the transports.
nlohmann::json arithmetic_of(const nlohmann::json& settings) {
  nlohmann::json kept;
  for (const Key& section : pipeline_sections()) {
    // A section that is newer than the recording takes its defaults.
    if (settings.count(section.name) != 0) kept[section.name] = settings[section.name];
  }
  // The source is left out, so the frame that its file gave must count as given.
  kept.at("frame").erase(kDerived);
  nlohmann::json& pipeline = kept.at("pipeline");
  for (const char* key : {"device", "memory", "threads"}) pipeline.erase(key);
  if (pipeline["backend"] == "cuda") pipeline.erase("backend");
  // The publishers only say which outputs were computed together.
  kept["publish"] = nlohmann::json::array();
  for (const auto& publisher : settings.at("publish")) {
    kept["publish"].push_back({{"url", "tcp://127.0.0.1:0"},
                               {"data", publisher.at("data")},
                               {"output", publisher.at("output")}});
  }
  return kept;
}

/// Lists the keys inside `pipeline` that may have a curve.
std::vector<std::string> keys_of_curves(const Node& document) {
  std::vector<std::string> keys;
  for (const auto& curve : curves_of(Tuning())) keys.push_back(curve.first);
  for (const Node& parameter : document.along("pipeline.code.parameters").children) {
    keys.push_back(join_key("code.parameters", parameter.name));
  }
  return keys;
}

}  // namespace

std::string to_json(const Node& document) {
  return json_text(to_json_tree(with_derived_listed(document)));
}

std::string to_recorded(const Settings& settings) {
  auto curves = nlohmann::json::object();
  for (const auto& [step, curve] : curves_of(settings.tuning)) {
    if (!curve.empty()) curves[step] = curve;
  }
  nlohmann::json json{{"settings", to_json_tree(with_derived_listed(settings.document))},
                      {"curves", curves}};
  if (!settings.tuning.code.text.empty()) json["code"] = settings.tuning.code.text;
  return json_text(json);
}

Settings from_recorded(const std::string& json, const std::string& origin,
                       const std::vector<std::string>& overrides) try {
  const auto recorded = nlohmann::json::parse(json);
  Node document = parse_document(arithmetic_of(recorded.at("settings")).dump(), origin);
  leave_out_code(document);
  const Node before = document;
  for (const std::string& assignment : overrides) apply_override(document, assignment);
  check_code_is_named(before, document, origin);
  const auto is_unchanged = [&](const std::string& key) {
    return to_json_tree(before.along(key)) == to_json_tree(document.along(key));
  };
  KnownCurves known;
  for (const std::string& step : keys_of_curves(before)) {
    // A step that is no map names no file, and one that is newer than the recording is left out.
    // The curves are of the kept samples, so they fit only the recorded `frame`.
    if (before["pipeline"].along(step).kind == Node::Kind::map && is_unchanged("frame") &&
        is_unchanged(join_key("pipeline", step))) {
      known[step] = recorded.at("curves").at(step).get<Curve>();
    }
  }
  return read_with_curves(std::move(document), known);
} catch (const nlohmann::json::exception& error) {
  throw bad_settings("{}: it is damaged: {:.200}", origin, error.what());
}

}  // namespace spectrad::config
