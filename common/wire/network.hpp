#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace spectrad {

/// An IPv4 or IPv6 address. An IPv4 peer of an IPv6 socket counts as the IPv4 address that it is.
struct IpAddress {
  /// Nothing for a Unix socket.
  static std::optional<IpAddress> of(const sockaddr& address);
  static std::optional<IpAddress> parse(const std::string& text);

  int bits() const { return family == AF_INET ? 32 : 128; }
  bool is_loopback() const;
  bool is_wildcard() const { return bytes == decltype(bytes){}; }
  std::string text() const;
  bool operator==(const IpAddress& other) const {
    return family == other.family && bytes == other.bytes;
  }

  int family = AF_INET;
  std::array<std::uint8_t, 16> bytes{};
};

struct Network {
  /// Reads ADDRESS/BITS, or one address. Throws an Error at anything else.
  static Network parse(const std::string& text);

  bool contains(const IpAddress& other) const;

  IpAddress address;
  int prefix_bits = 0;
};

}  // namespace spectrad
