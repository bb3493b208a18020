#include "common/transport/control.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/json_text.hpp"
#include "common/base/names.hpp"
#include "common/base/text.hpp"

namespace spectrad {
namespace {

using Json = nlohmann::json;
using Strings = std::vector<std::string>;

std::string to_line(const Json& json) {
  return json_text(json) + "\n";
}

constexpr Names<ControlCommand, 6> kControlCommands{
    {{"reload", ControlCommand::reload},
     {"status", ControlCommand::status},
     {"set", ControlCommand::set},
     {"capture_background", ControlCommand::capture_background},
     {"record", ControlCommand::record},
     {"reconfigure", ControlCommand::reconfigure}}};

/// Returns an object with every key that the request's command takes, but `volumes` only if set.
Json json_of(const ControlRequest& request) {
  Json json{{"command", name_of(kControlCommands, request.command)}};
  switch (request.command) {
    case ControlCommand::reload: json["forget"] = request.forget; [[fallthrough]];
    case ControlCommand::set:
    case ControlCommand::reconfigure: json["set"] = request.set; break;
    case ControlCommand::capture_background: json["frames"] = request.frames; break;
    case ControlCommand::record:
      json.update({{"publisher", request.publisher}, {"on", request.on}});
      if (request.volumes != 0) json["volumes"] = request.volumes;
      break;
    case ControlCommand::status: break;
  }
  return json;
}

int count_in(const Json& json, const char* key, int fallback) {
  constexpr int kMost = 1'000'000;
  if (json.count(key) == 0) return fallback;
  const auto count = json.at(key).get<double>();
  if (!(count >= 1 && count <= kMost) || count != std::floor(count)) {
    throw bad_call("{} is a whole number from 1 to {}, not {:g}", key, kMost, count);
  }
  return static_cast<int>(count);
}

}  // namespace

std::string encode(const ControlRequest& request) {
  return to_line(json_of(request));
}

std::string encode(const ControlReply& reply) {
  Json json = reply.status.empty() ? Json::object() : Json::parse(reply.status);
  json.update({{"generation", reply.generation}, {"set", reply.set}});
  if (!reply.error.empty()) json["error"] = reply.error;
  if (!reply.warnings.empty()) json["warnings"] = reply.warnings;
  if (!reply.path.empty()) json["path"] = reply.path;
  return to_line(json);
}

ControlRequest parse_control_request(const std::string& line) try {
  const Json json = Json::parse(line);
  const auto word = json.at("command").get<std::string>();
  const auto command = value_named(kControlCommands, word);
  if (!command) {
    throw bad_call("{} is not a command; there are {}", in_quotes(word), list_of(kControlCommands));
  }
  ControlRequest request{*command};
  request.volumes = 1;
  const Json example = json_of(request);
  for (const auto& item : json.items()) {
    const std::string& key = item.key();
    // Numbers of all kinds have one name.
    if (example.count(key) == 0 ||
        std::string_view(item.value().type_name()) != example.at(key).type_name()) {
      throw bad_call("{} does not fit a request like {}", in_quotes(key), example.dump());
    }
  }
  if (request.command == ControlCommand::record && json.count("on") == 0) {
    throw bad_call("record needs on, which is true or false");
  }
  request.set = json.value("set", Strings());
  request.forget = json.value("forget", false);
  request.frames = count_in(json, "frames", request.frames);
  request.publisher = json.value("publisher", "");
  request.on = json.value("on", true);
  request.volumes = count_in(json, "volumes", 0);
  if (request.volumes > 0 && !request.on) throw bad_call("volumes goes only with on: true");
  return request;
} catch (const Json::exception&) {
  throw bad_call(R"(expected a line like {{"command": "reload", "set": ["KEY=VALUE"]}}, got {})",
                 in_quotes(line));
}

ControlReply parse_control_reply(const std::string& line) try {
  const Json json = Json::parse(line);
  return {json.at("generation").get<std::uint32_t>(), json.value("error", ""),
          json.at("set").get<Strings>(), json.value("warnings", Strings()), json.value("path", "")};
} catch (const Json::exception&) {
  throw fault("that is not a control socket: it answered {}", in_quotes(line));
}

}  // namespace spectrad
