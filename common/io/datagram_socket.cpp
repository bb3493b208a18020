#include "common/io/datagram_socket.hpp"

#include "common/base/errors.hpp"
#include "common/io/endpoint.hpp"

namespace spectrad {
namespace {

constexpr std::size_t kBatch = 32;
// The stride holds any datagram. It is not a power of two, or a whole batch would share a few cache
// sets.
constexpr std::size_t kDatagramStride = (1 << 16) + 1536;

Descriptor open_socket(const Url& url, int (*attach)(int, const sockaddr*, socklen_t)) {
  asio::io_context io;
  const Endpoint endpoint = resolve(io, url).front();
  Descriptor socket(::socket(endpoint.protocol().family(), SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!socket || attach(socket.get(), endpoint.data(), endpoint.size()) != 0) {
    throw unavailable("cannot use {}: {}", url.text, errno_text());
  }
  return socket;
}

}  // namespace

Descriptor connect_datagrams(const Url& url) {
  return open_socket(url, ::connect);
}

Descriptor bind_datagrams(const Url& url) {
  return open_socket(url, ::bind);
}

DatagramReceiver::DatagramReceiver(Descriptor socket, int buffer_bytes)
    : socket_(std::move(socket)),
      memory_(kBatch * kDatagramStride),
      senders_(kBatch),
      buffers_(kBatch),
      messages_(kBatch) {
  ::setsockopt(fd(), SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
  for (std::size_t i = 0; i < kBatch; ++i) {
    buffers_[i] = {&memory_[i * kDatagramStride], kDatagramStride};
    messages_[i].msg_hdr.msg_name = &senders_[i];
    messages_[i].msg_hdr.msg_namelen = sizeof senders_[i];
    messages_[i].msg_hdr.msg_iov = &buffers_[i];
    messages_[i].msg_hdr.msg_iovlen = 1;
  }
}

int DatagramReceiver::buffer_bytes() const {
  int doubled = 0;  // Linux reports twice the size, to cover its own overhead.
  socklen_t size = sizeof doubled;
  ::getsockopt(fd(), SOL_SOCKET, SO_RCVBUF, &doubled, &size);
  return doubled / 2;
}

std::size_t DatagramReceiver::receive() {
  const int count = ::recvmmsg(fd(), messages_.data(), kBatch, MSG_DONTWAIT, nullptr);
  if (count < 0 && errno != EAGAIN) throw fault("recvmmsg: {}", errno_text());
  return std::max(count, 0);
}

}  // namespace spectrad
