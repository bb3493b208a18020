#include "common/io/frame_writer.hpp"

#include <sys/socket.h>

#include <algorithm>

#include "common/base/errors.hpp"
#include "common/wire/octproz.hpp"

namespace spectrad {
namespace {

ssize_t write_to_file(int fd, std::array<iovec, 2> pieces) {
  pieces[1].iov_len = std::min(pieces[1].iov_len, kDiskPieceBytes);
  return ::writev(fd, pieces.data(), static_cast<int>(pieces.size()));
}

}  // namespace

void FrameWriter::write(const FrameHeader& header, const std::byte* payload,
                        const WriteLimits& limits) {
  OctprozHeader octproz;
  void* start = const_cast<FrameHeader*>(&header);
  if (is_octproz(framing_)) start = &(octproz = to_octproz(header));
  write_pieces({{{start, header_bytes_of(framing_)},
                 {const_cast<std::byte*>(payload), header.payload_bytes}}},
               limits);
}

void FrameWriter::write_pieces(std::array<iovec, 2> pieces, const WriteLimits& limits) const {
  msghdr message{};
  message.msg_iov = pieces.data();
  message.msg_iovlen = pieces.size();
  // poll() reports a socket as writable only when it has plenty of room. After a timeout, one more
  // write therefore decides whether a slow reader has made any progress.
  bool last_try = false;
  while (pieces[0].iov_len + pieces[1].iov_len > 0) {
    if (limits.progress != nullptr) limits.progress->begin();
    const ssize_t written = medium_ == Medium::socket ? ::sendmsg(fd(), &message, MSG_NOSIGNAL)
                                                      : write_to_file(fd(), pieces);
    if (written >= 0) {
      auto left = static_cast<std::size_t>(written);
      for (iovec& piece : pieces) {
        const std::size_t taken = std::min(left, piece.iov_len);
        piece = {static_cast<char*>(piece.iov_base) + taken, piece.iov_len - taken};
        left -= taken;
      }
      last_try = false;
    } else if (errno == EAGAIN) {
      const Seconds timeout = limits.stall_timeout;
      if (last_try) throw fault("nothing was read for {} s", timeout.count());
      if (limits.progress != nullptr) limits.progress->end();
      const WaitResult result =
          wait_for(fd(), POLLOUT, limits.give_up, timeout.count() > 0 ? after(timeout) : kNever);
      if (result.raised) throw fault("stopped before the frame was written");
      last_try = result.timed_out();
    } else if (errno != EINTR) {
      throw fault("{}", errno_text());
    }
  }
}

}  // namespace spectrad
