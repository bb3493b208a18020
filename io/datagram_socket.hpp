#pragma once

#include <sys/socket.h>

#include <cstddef>
#include <vector>

#include "base/descriptor.hpp"
#include "wire/url.hpp"

namespace spectrad {

/// A blocking UDP socket that sends to `url`.
Descriptor connect_datagrams(const Url& url);

/// A UDP socket that takes many datagrams with one call.
class DatagramReceiver {
 public:
  /// Asks for a receive buffer of so many bytes. Throws an Error if the address cannot be had.
  DatagramReceiver(const Url& url, int buffer_bytes);

  int fd() const { return socket_.get(); }
  /// HOST:PORT, with the port that it got.
  const std::string& address() const { return address_; }
  /// What Linux granted.
  int buffer_bytes() const;

  /// Takes what is waiting, up to a batch, and says how many. It does not block.
  std::size_t receive();
  const std::byte* data(std::size_t index) const {
    return static_cast<std::byte*>(places_[index].iov_base);
  }
  std::size_t bytes(std::size_t index) const { return messages_[index].msg_len; }

 private:
  Descriptor socket_;
  std::string address_;
  std::vector<std::byte> memory_;
  std::vector<iovec> places_;
  std::vector<mmsghdr> messages_;
};

}  // namespace spectrad
