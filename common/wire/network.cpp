#include "common/wire/network.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad {
namespace {

constexpr int kMappedPrefixBits = 96;  // of ::ffff:a.b.c.d

IpAddress from_v4(const void* bytes) {
  IpAddress address;
  std::memcpy(address.bytes.data(), bytes, sizeof(in_addr));
  return address;
}

IpAddress from_v6(const in6_addr& v6) {
  if (IN6_IS_ADDR_V4MAPPED(&v6)) return from_v4(&v6.s6_addr[kMappedPrefixBits / 8]);
  IpAddress address{AF_INET6};
  std::memcpy(address.bytes.data(), &v6, sizeof v6);
  return address;
}

}  // namespace

std::optional<IpAddress> IpAddress::of(const sockaddr& address) {
  switch (address.sa_family) {
    case AF_INET: return from_v4(&reinterpret_cast<const sockaddr_in&>(address).sin_addr);
    case AF_INET6: return from_v6(reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
    default: return std::nullopt;
  }
}

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
  if (in_addr v4{}; ::inet_pton(AF_INET, text.c_str(), &v4) == 1) return from_v4(&v4);
  if (in6_addr v6{}; ::inet_pton(AF_INET6, text.c_str(), &v6) == 1) return from_v6(v6);
  return std::nullopt;
}

bool IpAddress::is_loopback() const {
  return family == AF_INET ? bytes[0] == IN_LOOPBACKNET : *this == from_v6(in6addr_loopback);
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(family, bytes.data(), text.data(), text.size());
}

Network Network::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const auto address = IpAddress::parse(text.substr(0, slash));
  if (!address) {
    throw bad_call("{} is not a network such as 192.168.1.0/24 or fd00::/8, nor one address",
                   in_quotes(text));
  }
  if (slash == std::string::npos) return {*address, address->bits()};

  const bool is_mapped = address->family == AF_INET && text.find(':') < slash;
  const int least = is_mapped ? kMappedPrefixBits : 0;
  const char* const end = text.data() + text.size();
  int bits = 0;
  const auto [stop, error] = std::from_chars(text.data() + slash + 1, end, bits);
  if (error != std::errc() || stop != end || bits < least || bits > least + address->bits()) {
    throw bad_call("what follows the slash in {} is not a number from {} to {}", in_quotes(text),
                   least, least + address->bits());
  }
  return {*address, bits - least};
}

bool Network::contains(const IpAddress& other) const {
  if (other.family != address.family) return false;
  for (int byte = 0; byte * 8 < prefix_bits; ++byte) {
    const int free_bits = std::max(0, (byte + 1) * 8 - prefix_bits);
    if ((other.bytes[byte] ^ address.bytes[byte]) >> free_bits != 0) return false;
  }
  return true;
}

}  // namespace spectrad
