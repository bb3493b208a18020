// The control socket's messages: one line of JSON each way.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spectrad {

inline constexpr std::size_t kMaxControlBytes = 1 << 16;

/// Every request is a reload. Its parts say what else changes with it.
struct ControlRequest {
  std::vector<std::string> set;  ///< KEY=VALUE, to hold from now on.
  bool forget = false;           ///< Drop the values that earlier requests set.
};

struct ControlReply {
  std::uint32_t generation = 0;  ///< In effect now.
  std::string error;             ///< Why nothing changed; empty if the request was accepted.
  std::vector<std::string> set;  ///< The values from requests that are in effect now.
};

/// These end in a newline.
std::string encode(const ControlRequest& request);
std::string encode(const ControlReply& reply);

/// These throw an Error at anything else.
ControlRequest parse_control_request(const std::string& line);
ControlReply parse_control_reply(const std::string& line);

}  // namespace spectrad
