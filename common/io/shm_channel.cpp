#include "common/io/shm_channel.hpp"

#include <sys/socket.h>

#include <cstring>

#include "common/base/errors.hpp"

namespace spectrad {
namespace {

/// The msghdr for one message, with optional space for exactly one descriptor.
struct SocketMessage {
  SocketMessage(void* data, std::size_t bytes, bool with_descriptor) : content{data, bytes} {
    header.msg_iov = &content;
    header.msg_iovlen = 1;
    header.msg_control = with_descriptor ? control.data() : nullptr;
    header.msg_controllen = with_descriptor ? control.size() : 0;
  }

  iovec content;
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  msghdr header{};
};

}  // namespace

bool ShmChannel::send(const ShmMessage& message, const Descriptor* attachment) const noexcept {
  SocketMessage wrapped(const_cast<ShmMessage*>(&message), sizeof message, attachment != nullptr);
  if (attachment != nullptr) {
    auto* const rights = reinterpret_cast<cmsghdr*>(wrapped.control.data());
    rights->cmsg_len = wrapped.control.size();
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    const int fd = attachment->get();
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  }
  // Linux queues a message this small either whole or not at all.
  return ::sendmsg(socket_, &wrapped.header, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof message;
}

std::optional<ShmMessage> ShmChannel::receive(ShmKind expected) {
  const bool is_greeting = expected == ShmKind::to_sender || expected == ShmKind::to_client;
  while (filled_ < sizeof partial_) {
    SocketMessage wrapped(reinterpret_cast<char*>(&partial_) + filled_, sizeof partial_ - filled_,
                          is_greeting);
    const ssize_t count = ::recvmsg(socket_, &wrapped.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count <= 0) {
      was_reset_ = count < 0 && errno != EAGAIN;
      ended_ = count == 0 || was_reset_;
      return std::nullopt;
    }
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&wrapped.header);
        rights && rights->cmsg_type == SCM_RIGHTS) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
      attachment_ = Descriptor(fd);
    }
    filled_ += count;
    check_message(partial_, filled_, expected);
  }
  filled_ = 0;
  return partial_;
}

}  // namespace spectrad
