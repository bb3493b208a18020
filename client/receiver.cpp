#include <sys/socket.h>

#include <mutex>
#include <vector>

#include "base/errors.hpp"
#include "base/wait.hpp"
#include "client/connection.hpp"
#include "spectrad/client.hpp"
#include "wire/frame_parser.hpp"

namespace spectrad {
namespace {

/// Keeps the memory of the frame released last, since fresh pages cost more than the socket does.
class Recycler : public std::enable_shared_from_this<Recycler> {
 public:
  std::shared_ptr<std::byte> lend(std::size_t bytes) {
    auto memory = std::make_shared<std::vector<std::byte>>();
    exchange(*memory);
    memory->resize(bytes);
    return {memory->data(),
            [memory, self = shared_from_this()](std::byte*) { self->exchange(*memory); }};
  }

 private:
  void exchange(std::vector<std::byte>& memory) {
    const std::lock_guard lock(mutex_);
    spare_.swap(memory);
  }

  std::mutex mutex_;
  std::vector<std::byte> spare_;
};

}  // namespace

class Receiver::Stream {
 public:
  Stream(const std::string& url, Deadline deadline)
      : url_(url), socket_(connect_to(url, deadline)) {}

  bool ended() const { return !socket_; }

  std::optional<ReceivedFrame> receive(Deadline deadline) {
    try {
      if (ended() || !read_frame(deadline)) return std::nullopt;
    } catch (const Error& error) {
      socket_ = {};
      throw fault("{}: {}", url_, error.what());
    }
    ReceivedFrame frame;
    frame.header_ = parser_.header();
    frame.payload_ = std::move(payload_);
    return frame;
  }

 private:
  bool read_frame(Deadline deadline) {
    for (;;) {
      if (parser_.in_payload() && !payload_)
        payload_ = recycler_->lend(parser_.header().payload_bytes);
      const FrameParser::Space space = parser_.space(payload_.get());
      const ssize_t count = ::recv(socket_.get(), space.data, space.size, 0);
      if (count > 0) {
        if (parser_.advance(count)) return true;
      } else if (count == 0) {
        if (parser_.partial_bytes() > 0) throw fault("closed in the middle of a frame");
        socket_ = {};
        return false;
      } else if (errno != EAGAIN) {
        throw fault("{}", errno_text());
      } else if (wait_for(socket_.get(), POLLIN, nullptr, deadline).timed_out()) {
        return false;
      }
    }
  }

  std::string url_;
  Descriptor socket_;
  FrameParser parser_{Framing::native, std::nullopt};
  std::shared_ptr<Recycler> recycler_ = std::make_shared<Recycler>();
  std::shared_ptr<std::byte> payload_;  // of the frame being read
};

Receiver::Receiver(const std::string& url, std::chrono::milliseconds wait)
    : stream_(std::make_unique<Stream>(url, deadline_after(wait))) {}
Receiver::Receiver(Receiver&& other) noexcept = default;
Receiver& Receiver::operator=(Receiver&& other) noexcept = default;
Receiver::~Receiver() = default;

std::optional<ReceivedFrame> Receiver::receive() {
  return stream_->receive(kNever);
}

std::optional<ReceivedFrame> Receiver::receive(std::chrono::milliseconds timeout) {
  return stream_->receive(deadline_after(timeout));
}

bool Receiver::ended() const {
  return stream_->ended();
}

}  // namespace spectrad
