// What each transport does for Receiver and Sender.
#pragma once

#include <vector>

#include "common/base/wait.hpp"
#include "common/wire/url.hpp"
#include "spectrad/client.hpp"

namespace spectrad::detail {

class Inflow {
 public:
  virtual ~Inflow() = default;

  /// Nothing at the deadline or at the end.
  virtual std::optional<ReceivedFrame> receive(Deadline deadline) = 0;
  virtual bool ended() const = 0;
};

class Outflow {
 public:
  virtual ~Outflow() = default;

  /// Where the next frame is best put. It stays the same until that frame is sent.
  virtual std::byte* buffer(const FrameHeader& header) {
    own_buffer_.resize(header.payload_bytes);
    return own_buffer_.data();
  }

  virtual void send(const FrameHeader& header, const std::byte* data) = 0;
  virtual void finish() {}

 private:
  std::vector<std::byte> own_buffer_;
};

std::unique_ptr<Inflow> socket_inflow(Descriptor socket);
std::unique_ptr<Inflow> shm_inflow(Descriptor socket);

std::unique_ptr<Outflow> socket_outflow(Descriptor socket, Framing framing);
std::unique_ptr<Outflow> shm_outflow(Descriptor socket);
std::unique_ptr<Outflow> udp_outflow(const Url& url, std::size_t datagram_bytes);

}  // namespace spectrad::detail
