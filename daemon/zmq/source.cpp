#include <spdlog/spdlog.h>

#include <cstring>

#include "common/base/rate_limiter.hpp"
#include "daemon/ingest/source_kinds.hpp"
#include "daemon/ingest/source_thread.hpp"
#include "daemon/zmq/monitored_socket.hpp"
#include "daemon/zmq/raw_assembler.hpp"

namespace spectrad {
namespace {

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
        assembler_(intake, extents_.bytes, settings_.stall_timeout, stop_,
                   [this](Lease slot, std::uint64_t first_byte_ns, std::uint64_t number) {
                     FrameHeader sent;
                     sent.sequence = intake_.next_sequence();
                     deliver(std::move(slot), sent, first_byte_ns, number);
                   }),
        thread_(std::move(ended)) {}

  ~ZmqSource() override { stop_.raise(); }

  void start() override {
    thread_.start([this] { run(); });
  }

 private:
  void run() {
    std::array<zmq_pollitem_t, 2> items{
        {{nullptr, stop_.fd(), ZMQ_POLLIN, 0}, {zmq_.socket().get(), 0, ZMQ_POLLIN, 0}}};
    for (zmq::poll(items); items[0].revents == 0; zmq::poll(items)) {
      const std::vector<zmq::Part> parts = zmq_.socket().receive();
      if (parts.empty()) continue;
      connection_ = zmq::MonitoredSocket::connection_of(parts.front());
      try {
        settings_.framing == Framing::native ? take_frame(parts) : take_bytes(parts);
      } catch (const Error& error) {
        count_malformed(error);
      }
    }
  }

  void take_frame(const std::vector<zmq::Part>& parts) {
    FrameHeader header;
    const std::string_view start = parts.front().bytes().substr(0, sizeof header);
    std::memcpy(static_cast<void*>(&header), start.data(), start.size());
    check_header(header, start.size(), extents_);
    if (parts.size() != 2 || start.size() < sizeof header ||
        parts[1].bytes().size() != extents_.bytes) {
      throw fault(
          "expected two parts, of {} or more bytes and of {}; got {}, of {} first and {} last",
          sizeof header, extents_.bytes, parts.size(), parts.front().bytes().size(),
          parts.back().bytes().size());
    }
    Lease slot = intake_.wait_for_slot(stop_);
    if (!slot) return;
    const std::uint64_t first_byte_ns = monotonic_ns();
    std::memcpy(slot->data(), parts[1].bytes().data(), extents_.bytes);
    deliver(std::move(slot), header, first_byte_ns, header.sequence);
  }

  void take_bytes(const std::vector<zmq::Part>& parts) {
    if (parts.size() == 2) check_is_raw(parts.front().bytes());
    for (const zmq::Part& part : parts) assembler_.add(connection_, part.bytes());
  }

  void deliver(Lease slot, const FrameHeader& sent, std::uint64_t first_byte_ns,
               std::uint64_t number) {
    if (std::exchange(last_delivered_connection_, connection_) != connection_)
      intake_.begin_stream();
    // A PUSH socket distributes its frames among several receivers, so a gap there is no loss.
    if (settings_.pattern == ZmqPattern::pub_sub) intake_.count_gap_before(sent.sequence);
    intake_.deliver(std::move(slot), sent, first_byte_ns, number);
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
  zmq::MonitoredSocket zmq_;
  Wakeup stop_;

  // Only the source's thread touches these.
  zmq::RawAssembler assembler_;
  std::string connection_;  // The connection that the current message came on.
  std::string last_delivered_connection_;
  RateLimiter log_limiter_;

  SourceThread thread_;
};

}  // namespace

std::unique_ptr<Source> make_zmq_source(const Settings& settings, ListenPolicy& policy,
                                        Intake& intake, Source::Ended ended) {
  return std::make_unique<ZmqSource>(settings, policy, intake, std::move(ended));
}

}  // namespace spectrad
