#include <spdlog/spdlog.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <string>
#include <string_view>

#include "common/base/busy_timer.hpp"
#include "daemon/net/zmq_socket.hpp"
#include "daemon/sources/raw_assembler.hpp"
#include "daemon/sources/source.hpp"

namespace spectrad {
namespace {

bool has_unread_bytes(int socket) {
  int bytes = 0;
  return ::ioctl(socket, FIONREAD, &bytes) == 0 && bytes > 0;
}

/// This source reads no message while it waits for a slot, so ZeroMQ's queue fills and a PUSH
/// sender blocks.
class ZmqSource final : public Source {
 public:
  ZmqSource(const Settings& settings, ListenPolicy& policy, Intake& intake, Ended ended)
      : settings_(settings.source),
        extents_(settings.layout.frame.extents()),
        intake_(intake),
        zmq_(policy,
             {"source", settings_.url, settings_.connect,
              settings_.pattern == ZmqPattern::pub_sub ? ZMQ_SUB : ZMQ_PULL, settings.slots}),
        assembler_(intake, settings.slots, extents_.bytes, settings_.stall_timeout, stop_,
                   [this](Lease slot, std::uint64_t first_byte_ns, std::uint64_t number) {
                     FrameHeader sent;
                     sent.sequence = intake_.next_sequence();
                     deliver(std::move(slot), sent, first_byte_ns, number);
                   }),
        thread_(std::move(ended)) {}

  ~ZmqSource() override { ZmqSource::try_to_stop(); }

  bool try_to_stop() override {
    stop_.raise();
    wakeup_.raise();
    return !thread_.is_running();
  }

  Seconds stuck_for() override {
    if (!thread_.is_running() || intake_.is_paused()) {
      probe_.end();
    } else if (!probe_.busy()) {
      probe_.begin();
      wakeup_.raise();
    }
    return probe_.busy_for();
  }

  void start() override {
    thread_.start([this] { run(); });
  }

  bool is_empty() override {
    wakeup_.raise();
    return was_empty_.exchange(false);
  }

 private:
  void run() {
    while (!stop_.is_raised()) {
      if (zmq_.wait(wakeup_, ZMQ_POLLIN).raised) {
        wakeup_.clear();
        probe_.end();
      }
      const ZmqMessage parts = zmq_.receive();
      // On a busy machine, ZeroMQ's own thread may not yet have read what the sender has sent.
      was_empty_ = parts.empty() && !has_unread_bytes(last_socket_);
      if (parts.empty()) continue;
      last_socket_ = zmq_msg_get(parts.front().handle(), ZMQ_SRCFD);
      connection_ = ZmqSocket::connection_of(parts.front());
      try {
        settings_.framing == Framing::native ? take_frame(parts) : take_bytes(parts);
      } catch (const Error& error) {
        count_malformed(error);
      }
    }
  }

  void take_frame(const ZmqMessage& parts) {
    FrameHeader header;
    const std::string_view start = parts.front().to_string_view().substr(0, sizeof header);
    std::memcpy(static_cast<void*>(&header), start.data(), start.size());
    check_header(header, start.size(), extents_);
    intake_.check_format(header);
    if (parts.size() != 2 || start.size() < sizeof header || parts[1].size() != extents_.bytes) {
      throw fault(
          "expected two parts, of {} or more bytes and of {}; got {}, of {} first and {} last",
          sizeof header, extents_.bytes, parts.size(), parts.front().size(), parts.back().size());
    }
    Lease slot = intake_.wait_for_slot(stop_);
    if (!slot) return;
    const std::uint64_t first_byte_ns = monotonic_ns();
    std::memcpy(slot->data(), parts[1].data(), extents_.bytes);
    deliver(std::move(slot), header, first_byte_ns, follow(header.sequence));
  }

  void take_bytes(const ZmqMessage& parts) {
    if (parts.size() == 2) check_is_raw(parts.front().to_string_view());
    for (const zmq::message_t& part : parts) assembler_.add(connection_, part.to_string_view());
  }

  void deliver(Lease slot, const FrameHeader& sent, std::uint64_t first_byte_ns,
               std::uint64_t number) {
    if (probe_.busy()) probe_.end();  // One raw message may hold many seconds' worth of frames.
    if (std::exchange(last_delivered_connection_, connection_) != connection_)
      intake_.begin_stream();
    intake_.deliver(std::move(slot), sent, first_byte_ns, number);
  }

  /// Each connection has its own numbers. ZeroMQ does not say when one has left.
  std::uint64_t follow(std::uint64_t sequence) {
    constexpr std::size_t kMaxRemembered = 256;
    auto sender = std::find_if(senders_.begin(), senders_.end(),
                               [&](const auto& known) { return known.first == connection_; });
    if (sender == senders_.end())
      sender = senders_.emplace(senders_.end(), connection_, SequenceUnwrapper());
    senders_.splice(senders_.begin(), senders_, sender);
    if (senders_.size() > kMaxRemembered) senders_.pop_back();

    const std::uint64_t number = sender->second.unwrap(sequence);
    // A PUSH socket distributes its frames among several receivers, so a gap there is no loss.
    if (settings_.pattern == ZmqPattern::pub_sub) {
      intake_.drop(Drop::missing, sender->second.skipped());
    }
    return number;
  }

  void count_malformed(const Error& error) {
    intake_.drop(Drop::malformed);
    if (!log_limiter_.allow()) return;
    spdlog::error("source: ignoring a message, and for 5 s any like it without a word: {}",
                  error.what());
  }

  const SourceSettings settings_;
  const Extents extents_;
  Intake& intake_;
  ZmqSocket zmq_;
  Wakeup stop_;
  Wakeup wakeup_;    // Raising this makes the thread check the socket and `stop_`.
  BusyTimer probe_;  // Times a wake-up that the source's thread has yet to answer.
  std::atomic<bool> was_empty_{false};

  // Only the source's thread touches the members below.
  RawAssembler assembler_;
  std::string connection_;  // The connection that the current message came on.
  int last_socket_ = -1;    // The descriptor that ZeroMQ read it from, which may have closed since.
  std::string last_delivered_connection_;
  // The counter of each connection, with the most recent first.
  std::list<std::pair<std::string, SequenceUnwrapper>> senders_;
  RateLimiter log_limiter_;

  SourceThread thread_;
};

}  // namespace

std::unique_ptr<Source> make_zmq_source(const Settings& settings, ListenPolicy& policy,
                                        Intake& intake, Source::Ended ended) {
  return std::make_unique<ZmqSource>(settings, policy, intake, std::move(ended));
}

}  // namespace spectrad
