// The acquisition thread: Asio reads one sender at a time straight into the input slots.
#include <spdlog/spdlog.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <deque>
#include <thread>

#include "base/errors.hpp"
#include "daemon/ingest/dialer.hpp"
#include "daemon/ingest/source.hpp"
#include "daemon/listener.hpp"
#include "wire/frame_parser.hpp"

namespace spectrad {
namespace {

constexpr std::size_t kMostAccepted = 16;  // any more wait in the kernel's backlog
constexpr std::chrono::seconds kDeadAfter{5};
constexpr std::chrono::milliseconds kStallCheck{100};

class StreamSource final : public Source {
 public:
  StreamSource(const SourceSettings& settings, const Extents& extents, Intake& intake, Ended ended)
      : settings_(settings),
        extents_(extents),
        intake_(intake),
        ended_(std::move(ended)),
        slot_freed_(io_, ::dup(intake.slot_freed().fd())),
        stall_check_(io_),
        parser_(settings.framing, extents) {
    if (settings.connect) {
      connector_ = std::make_unique<Dialer>(io_, settings.url);
    } else {
      connector_ = std::make_unique<Listener>(io_, settings.url, "source.url");
    }
  }

  ~StreamSource() override {
    io_.stop();
    if (thread_.joinable()) thread_.join();
  }

  void start() override {
    welcome();
    thread_ = std::thread([this] {
      try {
        io_.run();
      } catch (const std::exception&) {
        ended_(std::current_exception());
      }
    });
  }

  Seconds unanswered_for() override {
    if (!pulse_.busy()) {
      pulse_.begin();
      asio::post(io_, [this] { pulse_.end(); });
    }
    return pulse_.busy_for();
  }

 private:
  struct Sender {
    std::string name;
    Socket socket;
  };

  void welcome() {
    if (welcoming_ || senders_.size() >= (settings_.connect ? 1 : kMostAccepted)) return;
    welcoming_ = true;
    connector_->next([this](Socket socket) {
      welcoming_ = false;
      tune(socket, kDeadAfter);
      senders_.push_back({describe_peer(socket), std::move(socket)});
      if (senders_.size() == 1) {
        serve_first();
      } else {
        spdlog::warn("source: sender {} waits its turn behind {}", senders_.back().name,
                     senders_.front().name);
        watch_for_stall();
      }
      welcome();
    });
  }

  void serve_first() {
    spdlog::info("source: sender {} connected", senders_.front().name);
    intake_.begin_stream();
    parser_ = FrameParser(settings_.framing, extents_);
    read();
  }

  void read() {
    if (!slot_) slot_ = intake_.try_slot();
    if (!slot_) {  // not reading is what makes TCP hold the sender back
      return slot_freed_.async_read_some(asio::buffer(&wakeups_, sizeof wakeups_),
                                         [this](ErrorCode, std::size_t) { read(); });
    }
    const FrameParser::Space space = parser_.space(slot_->data());
    senders_.front().socket.async_read_some(
        asio::buffer(space.data, space.size),
        [this](ErrorCode error, std::size_t bytes) { error ? lose(error) : take(bytes); });
  }

  void take(std::size_t bytes) {
    last_byte_ns_ = monotonic_ns();
    if (parser_.partial_bytes() == 0) first_byte_ns_ = last_byte_ns_;
    try {
      if (!parser_.advance(bytes)) return read();
    } catch (const Error& error) {
      intake_.drop(Drop::malformed);
      spdlog::error("source: closing sender {}: {}", senders_.front().name, error.what());
      return dismiss_first();
    }
    const bool has_header = settings_.framing == Framing::native;
    intake_.deliver(std::move(slot_), has_header ? &parser_.header() : nullptr, first_byte_ns_);
    read();
  }

  void lose(ErrorCode error) {
    const Sender& sender = senders_.front();
    const std::string how = !sender.socket.is_open()    ? "stalled while another waited"
                            : error == asio::error::eof ? "left"
                                                        : "was lost (" + error.message() + ")";
    if (parser_.partial_bytes() == 0) {
      spdlog::info("source: sender {} {}", sender.name, how);
    } else {
      intake_.drop(Drop::incomplete);
      spdlog::warn("source: sender {} {}, {} bytes into a frame of {}; that frame is dropped",
                   sender.name, how, parser_.partial_bytes(), extents_.bytes);
    }
    dismiss_first();
  }

  void dismiss_first() {
    senders_.pop_front();
    if (!senders_.empty()) serve_first();
    welcome();
  }

  /// A sender may pause in the middle of a frame for as long as it likes, unless another waits.
  void watch_for_stall() {
    if (senders_.size() < 2 || settings_.stall_timeout.count() == 0) return;
    stall_check_.expires_after(kStallCheck);
    stall_check_.async_wait([this](ErrorCode cancelled) {
      if (cancelled || senders_.size() < 2) return;
      const Seconds silent(to_seconds(monotonic_ns() - last_byte_ns_));
      if (parser_.partial_bytes() > 0 && silent > settings_.stall_timeout) {
        senders_.front().socket.close();
      }
      watch_for_stall();
    });
  }

  const SourceSettings settings_;
  const Extents extents_;
  Intake& intake_;
  const Ended ended_;
  asio::io_context io_;
  Pulse pulse_;

  // Only the acquisition thread touches these.
  std::unique_ptr<Connector> connector_;
  bool welcoming_ = false;
  std::deque<Sender> senders_;  // the first is being read
  asio::posix::stream_descriptor slot_freed_;
  std::uint64_t wakeups_ = 0;
  asio::steady_timer stall_check_;
  FrameParser parser_;
  Lease slot_;
  std::uint64_t first_byte_ns_ = 0;
  std::uint64_t last_byte_ns_ = 0;

  std::thread thread_;
};

}  // namespace

std::unique_ptr<Source> make_stream_source(const SourceSettings& settings, const Extents& extents,
                                           Intake& intake, Source::Ended ended) {
  return std::make_unique<StreamSource>(settings, extents, intake, std::move(ended));
}

}  // namespace spectrad
