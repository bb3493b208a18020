#pragma once

#include <optional>

#include "common/base/descriptor.hpp"
#include "common/wire/shm_message.hpp"

namespace spectrad {

/// Exchanges messages on a non-blocking Unix socket that it does not own. One thread may receive
/// while others send.
class ShmChannel {
 public:
  explicit ShmChannel(int socket) : socket_(socket) {}

  int fd() const { return socket_; }

  /// Sends a message, with a descriptor if `attachment` is given. Returns false if the peer is gone
  /// or its buffer is full.
  bool send(const ShmMessage& message, const Descriptor* attachment = nullptr) const noexcept;

  /// Returns the next message if all of it has arrived. Throws an Error if it is of another kind.
  std::optional<ShmMessage> receive(ShmKind expected);

  /// True once receive() has met the end of the stream.
  bool ended() const { return ended_; }

  /// True if the peer closed with messages unread.
  bool was_reset() const { return was_reset_; }

  /// Takes the descriptor that came with a greeting.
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
