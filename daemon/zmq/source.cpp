#include <spdlog/spdlog.h>

#include <cstring>
#include <map>

#include "base/seldom.hpp"
#include "daemon/ingest/source_thread.hpp"
#include "daemon/zmq/port.hpp"

namespace spectrad {
namespace {

/// It takes a message only when it has a slot, so ZeroMQ's queue fills and holds a PUSH back.
class ZmqSource final : public Source {
 public:
  ZmqSource(const Settings& settings, Gate& gate, Intake& intake, Ended ended)
      : settings_(settings.source),
        extents_(settings.layout.frame.extents()),
        intake_(intake),
        port_(gate,
              {"source", settings_.url, settings_.connect,
               settings_.pattern == ZmqPattern::pub_sub ? ZMQ_SUB : ZMQ_PULL, settings.slots}),
        thread_(std::move(ended)) {}

  ~ZmqSource() override { stop_.raise(); }

  void start() override {
    thread_.start([this] { run(); });
  }

 private:
  void run() {
    std::array<zmq_pollitem_t, 2> items{
        {{nullptr, stop_.fd(), ZMQ_POLLIN, 0}, {port_.socket().get(), 0, ZMQ_POLLIN, 0}}};
    while (has_slot()) {
      zmq::poll(items);
      if (items[0].revents != 0) return;
      const std::vector<zmq::Part> parts = port_.socket().receive();
      if (parts.empty()) continue;
      follow(zmq::Port::connection_of(parts.front()));
      settings_.framing == Framing::native ? take_frame(parts) : take_bytes(parts);
    }
  }

  bool has_slot() {
    if (!slot_) slot_ = intake_.wait_for_slot(stop_);
    return slot_ != nullptr;
  }

  /// Two connections' raw bytes must not meet in one frame, and each must stay lined up.
  void follow(std::string_view connection) {
    constexpr std::size_t kMostRemembered = 1024;
    if (connection == connection_) return;
    if (filled_ > 0) {
      intake_.drop(Drop::incomplete);
      if (complaints_.is_due()) {
        spdlog::warn(
            "source: another sender came {} bytes into a frame of {}; that frame is dropped",
            filled_, extents_.bytes);
      }
      if (to_skip_.size() == kMostRemembered) to_skip_.erase(to_skip_.begin());
      to_skip_[connection_] = extents_.bytes - std::exchange(filled_, 0);
    }
    connection_ = connection;
    intake_.begin_stream();
  }

  void take_frame(const std::vector<zmq::Part>& parts) try {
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
    const std::uint64_t first_byte_ns = monotonic_ns();
    std::memcpy(slot_->data(), parts[1].bytes().data(), extents_.bytes);
    // A PUSH deals its frames among several takers, so a gap there is no loss.
    if (settings_.pattern == ZmqPattern::pub_sub) intake_.count_gap_before(header.sequence);
    intake_.deliver(std::move(slot_), header, first_byte_ns);
  } catch (const Error& error) {
    intake_.drop(Drop::malformed);
    if (complaints_.is_due()) {
      spdlog::error("source: ignoring a message, and for 5 s any like it without a word: {}",
                    error.what());
    }
  }

  void take_bytes(const std::vector<zmq::Part>& parts) {
    for (const zmq::Part& part : parts) {
      for (std::string_view bytes = without_skipped(part.bytes()); !bytes.empty() && has_slot();) {
        if (filled_ == 0) first_byte_ns_ = monotonic_ns();
        const std::size_t count =
            bytes.copy(reinterpret_cast<char*>(slot_->data()) + filled_, extents_.bytes - filled_);
        bytes.remove_prefix(count);
        filled_ = (filled_ + count) % extents_.bytes;
        if (filled_ > 0) continue;
        FrameHeader sent;
        sent.sequence = intake_.next_number();
        intake_.deliver(std::move(slot_), sent, first_byte_ns_);
      }
    }
  }

  std::string_view without_skipped(std::string_view bytes) {
    const auto rest = to_skip_.find(connection_);
    if (rest == to_skip_.end()) return bytes;
    const std::size_t count = std::min(rest->second, bytes.size());
    if ((rest->second -= count) == 0) to_skip_.erase(rest);
    return bytes.substr(count);
  }

  const SourceSettings settings_;
  const Extents extents_;
  Intake& intake_;
  zmq::Port port_;
  Wakeup stop_;

  // Only the source's thread touches these.
  Lease slot_;
  std::string connection_;
  std::size_t filled_ = 0;
  std::uint64_t first_byte_ns_ = 0;
  std::map<std::string, std::size_t> to_skip_;  // the rest of each connection's dropped frame
  Seldom complaints_;

  SourceThread thread_;
};

}  // namespace

std::unique_ptr<Source> make_zmq_source(const Settings& settings, Gate& gate, Intake& intake,
                                        Source::Ended ended) {
  return std::make_unique<ZmqSource>(settings, gate, intake, std::move(ended));
}

}  // namespace spectrad
