#pragma once

#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/descriptor.hpp"
#include "common/transport/endpoint.hpp"
#include "common/transport/url.hpp"

namespace spectrad {

/// Returns a blocking UDP socket that sends to `url`.
Descriptor connect_datagrams(const Url& url);

/// Returns a UDP socket bound to `url`, which joins it if it is a multicast group. Throws an Error
/// if the address is not available.
Descriptor bind_datagrams(const Url& url, const std::string& interface = "");

/// Joins `address` if it is a multicast group. `interface` is a name or an IPv4 address; if it is
/// empty, Linux's routes choose.
void join_if_group(const Descriptor& socket, const Endpoint& address, const std::string& interface);

/// A UDP socket that receives a batch of datagrams with one system call.
class DatagramReceiver {
 public:
  /// Asks Linux for a receive buffer of `buffer_bytes`.
  DatagramReceiver(Descriptor socket, int buffer_bytes);

  const Descriptor& socket() const { return socket_; }
  int fd() const { return socket_.get(); }
  /// The size of the receive buffer that Linux granted.
  int buffer_bytes() const;

  /// Receives up to a batch of waiting datagrams without blocking, and returns their number.
  std::size_t receive();
  std::string_view datagram(std::size_t index) const {
    return {static_cast<const char*>(buffers_[index].iov_base), messages_[index].msg_len};
  }
  /// The sender's address and port, for comparing.
  std::string_view sender_bytes(std::size_t index) const {
    return {reinterpret_cast<const char*>(&senders_[index]), messages_[index].msg_hdr.msg_namelen};
  }
  const sockaddr& sender(std::size_t index) const {
    return reinterpret_cast<const sockaddr&>(senders_[index]);
  }

  /// When Linux got it, as Unix time.
  std::uint64_t arrived_ns(std::size_t index) const;

  /// How many datagrams Linux has discarded, mostly for a full buffer.
  std::uint32_t discarded() const;
  /// That count as it was when Linux got this datagram.
  std::uint32_t discarded_before(std::size_t index) const;

 private:
  struct Stamp {
    static constexpr std::size_t kTimeBytes = CMSG_SPACE(sizeof(timespec));
    static constexpr std::size_t kBytes = kTimeBytes + CMSG_SPACE(sizeof(std::uint32_t));

    /// Linux writes the time, and then its count of discarded datagrams unless that is 0.
    alignas(cmsghdr) std::array<char, kBytes> control;
  };

  Descriptor socket_;
  std::vector<std::byte> memory_;
  std::vector<sockaddr_storage> senders_;
  std::vector<Stamp> stamps_;
  std::vector<iovec> buffers_;
  std::vector<mmsghdr> messages_;
};

}  // namespace spectrad
