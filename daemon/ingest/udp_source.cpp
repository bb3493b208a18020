#include <spdlog/spdlog.h>

#include "common/base/errors.hpp"
#include "common/base/rate_limiter.hpp"
#include "common/base/text.hpp"
#include "common/io/datagram_socket.hpp"
#include "daemon/ingest/reassembler.hpp"
#include "daemon/ingest/source_kinds.hpp"
#include "daemon/ingest/source_thread.hpp"
#include "daemon/monitor/busy_timer.hpp"

namespace spectrad {
namespace {

constexpr Seconds kExpiryInterval{0.05};

DatagramReceiver listen(const SourceSettings& settings, ListenPolicy& policy) try {
  asio::io_context io;
  Descriptor inherited = policy.take_inherited("source.url", resolve(io, settings.url), SOCK_DGRAM);
  DatagramReceiver socket(inherited ? std::move(inherited) : bind_datagrams(settings.url),
                          settings.receive_buffer);
  const Endpoint bound = local_endpoint(socket.socket());
  spdlog::info("source.url: listening on udp://{} with a buffer of {}", describe(bound),
               format_bytes(socket.buffer_bytes()));
  policy.warn_if_exposed("source.url", ip_address_of(*bound.data()));
  if (socket.buffer_bytes() < settings.receive_buffer) {
    spdlog::warn(
        "source.receive_buffer: Linux granted {} of the {} bytes asked for, so bursts may be lost. "
        "To lift that: sysctl -w net.core.rmem_max={}",
        socket.buffer_bytes(), settings.receive_buffer, settings.receive_buffer);
  }
  return socket;
} catch (const Error& error) {
  throw unavailable("source.url: {}", error.what());
}

/// UDP has no back-pressure, so this source never stops reading. When the pool is full it drops
/// whole frames, and counts them.
class UdpSource final : public Source {
 public:
  UdpSource(const Settings& settings, ListenPolicy& policy, Intake& intake, Ended ended)
      : socket_(listen(settings.source, policy)),
        policy_(policy),
        frame_bytes_(settings.layout.frame.bytes()),
        waiting_(settings.engine.waiting),
        intake_(intake),
        reassembler_(intake, frame_bytes_),
        thread_(std::move(ended)) {}

  ~UdpSource() override {
    stopping_ = true;
    stop_.raise();
  }

  void start() override {
    thread_.start([this] {
      while (!stopping_) {
        if (!take_batch()) wait();
      }
    });
  }

  Seconds unresponsive_for() override { return busy_timer_.busy_for(); }

 private:
  void wait() {
    if (spin_until(reassembler_.busy() ? waiting_ : Waiting::sleep, [&] { return take_batch(); }))
      return;
    wait_for(socket_.fd(), POLLIN, &stop_, reassembler_.busy() ? after(kExpiryInterval) : kNever);
  }

  bool take_batch() {
    busy_timer_.begin();
    const std::size_t count = socket_.receive();
    const std::uint64_t now_ns = monotonic_ns();
    reassembler_.expire(now_ns);
    for (std::size_t i = 0; i < count; ++i) {
      if (!policy_.allows("source.url", ip_address_of(socket_.sender(i)))) continue;
      try {
        reassembler_.add(parse_datagram(socket_.data(i), socket_.bytes(i), frame_bytes_), now_ns);
      } catch (const Error& error) {
        count_malformed(error);
      }
    }
    busy_timer_.end();
    return count > 0;
  }

  void count_malformed(const Error& error) {
    intake_.drop(Drop::malformed);
    if (!log_limiter_.allow()) return;
    spdlog::error("source: ignoring a datagram, and for 5 s any like it without a word: {}",
                  error.what());
  }

  DatagramReceiver socket_;
  ListenPolicy& policy_;
  const std::uint64_t frame_bytes_;
  const Waiting waiting_;
  Intake& intake_;
  Reassembler reassembler_;
  RateLimiter log_limiter_;
  BusyTimer busy_timer_;
  std::atomic<bool> stopping_{false};
  Wakeup stop_;
  SourceThread thread_;
};

}  // namespace

std::unique_ptr<Source> make_udp_source(const Settings& settings, ListenPolicy& policy,
                                        Intake& intake, Source::Ended ended) {
  return std::make_unique<UdpSource>(settings, policy, intake, std::move(ended));
}

}  // namespace spectrad
