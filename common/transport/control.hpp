// The messages of the control socket. A request and its reply are each one line of JSON.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spectrad {

inline constexpr std::size_t kMaxControlBytes = 1 << 16;

enum class ControlCommand { reload, status, set, capture_background, record, reconfigure };

/// Each command uses only some of the members. docs/protocol.md says which.
struct ControlRequest {
  static ControlRequest record(const std::string& publisher, bool on, int volumes = 0) {
    ControlRequest request{ControlCommand::record};
    request.publisher = publisher;
    request.on = on;
    request.volumes = volumes;
    return request;
  }

  ControlCommand command = ControlCommand::reload;
  std::vector<std::string> set{};  ///< KEY=VALUE overrides to apply from now on.
  bool forget = false;             ///< Drops the overrides of earlier requests.
  int frames = 10;
  std::string publisher{};
  bool on = true;
  int volumes = 0;  ///< A recording is completed after so many. 0 is no limit.
};

struct ControlReply {
  std::uint32_t generation = 0;         ///< The generation now in effect.
  std::string error{};                  ///< Why the request was refused; empty if it was accepted.
  std::vector<std::string> set{};       ///< The live overrides now in effect.
  std::vector<std::string> warnings{};  ///< About what it accepted.
  std::string path{};                   ///< The file of a recording.
  std::string status{};                 ///< A JSON object, whose members join the reply's.
};

/// The encoded text ends in a newline.
std::string encode(const ControlRequest& request);
std::string encode(const ControlReply& reply);

/// The parsers throw an Error at a malformed line.
ControlRequest parse_control_request(const std::string& line);
/// Parses all of an answer but `status`, which stays empty.
ControlReply parse_control_reply(const std::string& line);

}  // namespace spectrad
