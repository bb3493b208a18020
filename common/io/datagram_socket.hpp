#pragma once

#include <sys/socket.h>

#include <cstddef>
#include <vector>

#include "common/base/descriptor.hpp"
#include "common/wire/url.hpp"

namespace spectrad {

/// Returns a blocking UDP socket that sends to `url`.
Descriptor connect_datagrams(const Url& url);

/// Returns a UDP socket bound to `url`. Throws an Error if the address is not available.
Descriptor bind_datagrams(const Url& url);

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
  const std::byte* data(std::size_t index) const {
    return static_cast<std::byte*>(buffers_[index].iov_base);
  }
  std::size_t bytes(std::size_t index) const { return messages_[index].msg_len; }
  const sockaddr& sender(std::size_t index) const {
    return reinterpret_cast<const sockaddr&>(senders_[index]);
  }

 private:
  Descriptor socket_;
  std::vector<std::byte> memory_;
  std::vector<sockaddr_storage> senders_;
  std::vector<iovec> buffers_;
  std::vector<mmsghdr> messages_;
};

}  // namespace spectrad
