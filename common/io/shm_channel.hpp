#pragma once

#include <optional>

#include "common/base/descriptor.hpp"
#include "common/wire/shm_message.hpp"

namespace spectrad {

/// Messages on a non-blocking Unix socket that someone else owns. One thread may receive while
/// others send.
class ShmChannel {
 public:
  explicit ShmChannel(int socket) : socket_(socket) {}

  int fd() const { return socket_; }

  /// False if the peer is gone, or has left its buffer full. `attachment` goes along, if there is
  /// one.
  bool send(const ShmMessage& message, const Descriptor* attachment = nullptr) const noexcept;

  /// The next message if all of it has come. Throws an Error at anything but the expected kind.
  std::optional<ShmMessage> receive(ShmKind expected);

  /// True once receive() has met the end of the stream.
  bool ended() const { return ended_; }

  /// True if the peer went with messages unread.
  bool was_reset() const { return was_reset_; }

  /// The descriptor that came with a greeting.
  Descriptor take_attachment() { return std::move(attachment_); }

 private:
  int socket_;
  ShmMessage partial_;
  std::size_t filled_ = 0;
  Descriptor attachment_;
  bool ended_ = false;
  bool was_reset_ = false;
};

}  // namespace spectrad
