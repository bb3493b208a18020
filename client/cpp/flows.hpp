// The transports behind Receiver and Sender: an Inflow receives frames, and an Outflow sends them.
#pragma once

#include <vector>

#include "common/base/wait.hpp"
#include "common/wire/url.hpp"
#include "spectrad/client.hpp"

namespace spectrad::detail {

class Inflow {
 public:
  virtual ~Inflow() = default;

  /// Returns nothing at the deadline, or once the daemon has closed the connection.
  virtual std::optional<ReceivedFrame> receive(Deadline deadline) = 0;
  virtual bool ended() const = 0;
};

class Outflow {
 public:
  virtual ~Outflow() = default;

  /// Returns the buffer that the next frame can be sent from most cheaply. It stays the same until
  /// that frame is sent.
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
