#include "common/transport/datagram_socket.hpp"

#include <arpa/inet.h>
#include <linux/sock_diag.h>
#include <net/if.h>

#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "common/transport/network.hpp"

namespace spectrad {
namespace {

constexpr std::size_t kBatch = 32;
// The stride holds any datagram. It is not a power of two, or a whole batch would share a few cache
// sets.
constexpr std::size_t kDatagramStride = (1 << 16) + 1536;

Endpoint first_address(const Url& url) {
  asio::io_context io;
  return resolve(io, url).front();
}

bool is_group(const Endpoint& address) {
  return ip_address_of(*address.data())->is_multicast();
}

Descriptor open_socket(const Url& url, const Endpoint& endpoint,
                       int (*attach)(int, const sockaddr*, socklen_t)) {
  Descriptor socket(::socket(endpoint.protocol().family(), SOCK_DGRAM | SOCK_CLOEXEC, 0));
  // Other programs on this host may want the same group.
  const int reuse = is_group(endpoint) ? 1 : 0;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  if (!socket || attach(socket.get(), endpoint.data(), endpoint.size()) != 0) {
    throw unavailable("cannot use {}: {}", url.text, errno_text());
  }
  return socket;
}

/// Returns 0, which lets Linux choose, for an empty name.
unsigned interface_index(const std::string& name) {
  if (name.empty()) return 0;
  const unsigned index = ::if_nametoindex(name.c_str());
  if (index == 0) throw unavailable("source.interface: no interface is named {}", in_quotes(name));
  return index;
}

int join_v4(int fd, const sockaddr_in& group, const std::string& interface) {
  ip_mreqn request{};
  request.imr_multiaddr = group.sin_addr;
  if (::inet_pton(AF_INET, interface.c_str(), &request.imr_address) != 1) {
    request.imr_ifindex = static_cast<int>(interface_index(interface));
  }
  // By default, the group also comes in from every interface where another program has joined it.
  const int all = 0;
  ::setsockopt(fd, IPPROTO_IP, IP_MULTICAST_ALL, &all, sizeof all);
  return ::setsockopt(fd, IPPROTO_IP, IP_ADD_MEMBERSHIP, &request, sizeof request);
}

int join_v6(int fd, const sockaddr_in6& group, const std::string& interface) {
  const ipv6_mreq request{group.sin6_addr, interface_index(interface)};
  return ::setsockopt(fd, IPPROTO_IPV6, IPV6_JOIN_GROUP, &request, sizeof request);
}

}  // namespace

Descriptor connect_datagrams(const Url& url) {
  return open_socket(url, first_address(url), ::connect);
}

Descriptor bind_datagrams(const Url& url, const std::string& interface) {
  Endpoint address = first_address(url);
  // A link-local IPv6 group cannot be bound without its interface.
  if (address.protocol().family() == AF_INET6 && !interface.empty()) {
    reinterpret_cast<sockaddr_in6*>(address.data())->sin6_scope_id = interface_index(interface);
  }
  Descriptor socket = open_socket(url, address, ::bind);
  join_if_group(socket, address, interface);
  return socket;
}

void join_if_group(const Descriptor& socket, const Endpoint& address,
                   const std::string& interface) {
  if (!is_group(address)) return;
  const sockaddr* const group = address.data();
  const int result =
      group->sa_family == AF_INET
          ? join_v4(socket.get(), *reinterpret_cast<const sockaddr_in*>(group), interface)
          : join_v6(socket.get(), *reinterpret_cast<const sockaddr_in6*>(group), interface);
  // systemd's socket stays a member while the daemon restarts.
  if (result == 0 || errno == EADDRINUSE) return;
  const std::string cause = errno_text();
  throw unavailable("cannot join the group {}: {}; see source.interface", describe(address), cause);
}

DatagramReceiver::DatagramReceiver(Descriptor socket, int buffer_bytes)
    : socket_(std::move(socket)),
      memory_(kBatch * kDatagramStride),
      senders_(kBatch),
      stamps_(kBatch),
      buffers_(kBatch),
      messages_(kBatch) {
  ::setsockopt(fd(), SOL_SOCKET, SO_RCVBUF, &buffer_bytes, sizeof buffer_bytes);
  const int on = 1;
  ::setsockopt(fd(), SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
  ::setsockopt(fd(), SOL_SOCKET, SO_RXQ_OVFL, &on, sizeof on);
  for (std::size_t i = 0; i < kBatch; ++i) {
    messages_[i].msg_hdr.msg_control = stamps_[i].control.data();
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

std::uint64_t DatagramReceiver::arrived_ns(std::size_t index) const {
  timespec time{};
  std::memcpy(&time, stamps_[index].control.data() + CMSG_LEN(0), sizeof time);
  return std::uint64_t{1'000'000'000} * time.tv_sec + time.tv_nsec;
}

std::uint32_t DatagramReceiver::discarded() const {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof figures;
  ::getsockopt(fd(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
  return figures[SK_MEMINFO_DROPS];
}

std::uint32_t DatagramReceiver::discarded_before(std::size_t index) const {
  std::uint32_t count = 0;
  if (messages_[index].msg_hdr.msg_controllen > Stamp::kTimeBytes) {
    std::memcpy(&count, &stamps_[index].control[Stamp::kTimeBytes + CMSG_LEN(0)], sizeof count);
  }
  return count;
}

std::size_t DatagramReceiver::receive() {
  // Linux replaces each size with what it has used.
  for (mmsghdr& message : messages_) message.msg_hdr.msg_controllen = Stamp::kBytes;
  const int count = ::recvmmsg(fd(), messages_.data(), kBatch, MSG_DONTWAIT, nullptr);
  if (count < 0 && errno != EAGAIN) throw fault("recvmmsg: {}", errno_text());
  return std::max(count, 0);
}

}  // namespace spectrad
