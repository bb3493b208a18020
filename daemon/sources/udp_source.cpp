#include <spdlog/spdlog.h>

#include "common/base/busy_timer.hpp"
#include "common/base/clock.hpp"
#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "common/transport/datagram_socket.hpp"
#include "daemon/sources/reassembler.hpp"
#include "daemon/sources/source.hpp"
#include "daemon/sources/stream_assembler.hpp"

namespace spectrad {
namespace {

constexpr Seconds kExpiryInterval{0.01};
constexpr std::uint64_t kCatchUpIntervalNs = 10'000'000;

void open_datagram_socket(const SourceSettings& settings, ListenPolicy& policy,
                          BoundSocket& socket) try {
  asio::io_context io;
  const std::vector<Endpoint> addresses = resolve(io, settings.url);
  socket.descriptor = policy.take_inherited("source.url", addresses, SOCK_DGRAM);
  if (socket.descriptor) {
    join_if_group(socket.descriptor, addresses.front(), settings.interface);
  } else {
    socket.descriptor = bind_datagrams(settings.url, settings.interface);
  }
} catch (const Error& error) {
  throw unavailable("source.url: {}", error.what());
}

DatagramReceiver listen(const BoundSocket& shared, const SourceSettings& settings,
                        ListenPolicy& policy) try {
  DatagramReceiver socket(shared.duplicate(), settings.receive_buffer);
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

std::unique_ptr<Assembler> make_assembler(const Settings& settings, Intake& intake) {
  const SourceSettings& source = settings.source;
  const Extents extents = settings.layout.frame.extents();
  if (!source.datagram) return std::make_unique<Reassembler>(intake, extents);
  if (!source.datagram->counter) {
    spdlog::warn(
        "source.datagram: with no counter, loss cannot be seen. One lost datagram shifts every "
        "frame after it, until a second of silence");
  }
  return std::make_unique<StreamAssembler>(intake, extents.bytes, *source.datagram,
                                           source.stall_timeout);
}

/// UDP has no back-pressure, so this source never stops reading. When the pool is full it drops
/// whole frames, and counts them.
class UdpSource final : public Source {
 public:
  UdpSource(const Settings& settings, ListenPolicy& policy, Intake& intake, Ended ended)
      : bound_(policy.socket_for(
            "source.url",
            [&](BoundSocket& socket) { open_datagram_socket(settings.source, policy, socket); })),
        socket_(listen(*bound_, settings.source, policy)),
        policy_(policy),
        spins_(settings.engine.waiting == Waiting::spin),
        intake_(intake),
        assembler_(make_assembler(settings, intake)),
        thread_(std::move(ended)) {}

  ~UdpSource() override { UdpSource::try_to_stop(); }

  bool try_to_stop() override {
    stopping_ = true;
    stop_.raise();
    return !thread_.is_running();
  }

  void start() override {
    thread_.start([this] {
      while (!stopping_) {
        if (!take_batch()) wait();
      }
    });
  }

  Seconds stuck_for() override { return busy_timer_.busy_for(); }

  // The socket is asked first, since the thread is busy with a datagram before it leaves the
  // socket.
  bool is_empty() override {
    return wait_for(socket_.fd(), POLLIN, nullptr, Clock::now()).events == 0 &&
           !busy_timer_.busy() && !awaits_slot_;
  }

 private:
  void wait() {
    if (spins_ && assembler_->busy() && spin_until(Waiting::spin, [&] { return take_batch(); }))
      return;
    // A wait for a slot does not watch `stop_`, so a stop is noticed at its deadline.
    const bool needs_slot = assembler_->needs_slot();
    wait_for(socket_.fd(), POLLIN, needs_slot ? &intake_.slot_freed() : &stop_,
             assembler_->busy() ? after(kExpiryInterval) : kNever);
    if (needs_slot) intake_.slot_freed().clear();
  }

  bool take_batch() {
    const BusyTimer::Scope timed(&busy_timer_);
    // The time is read first, so that an empty socket proves silence up to then.
    const std::uint64_t before_ns = monotonic_ns();
    const std::size_t count = socket_.receive();
    if (count == 0) on_empty_socket(before_ns);
    const std::uint64_t now_ns = monotonic_ns();
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t discarded = socket_.discarded_before(i);
      assembler_->take_discards(discarded - std::exchange(discarded_before_last_, discarded));
      if (!policy_.allows("source.url", ip_address_of(socket_.sender(i)))) continue;
      if (follows_unseen_silence(socket_.arrived_ns(i), now_ns)) assembler_->take_silence(now_ns);
      try {
        assembler_->add(socket_.sender_bytes(i), socket_.datagram(i), now_ns);
      } catch (const Error& error) {
        count_malformed(error);
      }
    }
    awaits_slot_ = assembler_->needs_slot();
    return count > 0;
  }

  void on_empty_socket(std::uint64_t now_ns) {
    assembler_->expire(now_ns);
    if (now_ns < caught_up_ns_ + kCatchUpIntervalNs) return;
    caught_up_ns_ = now_ns;
    const std::uint32_t discarded = socket_.discarded();
    if (const std::uint32_t lost = discarded - std::exchange(discarded_, discarded)) {
      intake_.count_discarded(lost);
      if (!discard_limiter_.allow()) return;
      spdlog::warn("source: Linux discarded {} datagrams; see source.receive_buffer", lost);
    }
  }

  /// While the daemon is held up, only Linux's stamps show a silence. A full buffer or a step of
  /// the wall clock leaves the same gap in them, so both are ruled out.
  bool follows_unseen_silence(std::uint64_t arrived_ns, std::uint64_t now_ns) {
    constexpr std::uint64_t kSilenceNs = StreamAssembler::kSilenceNs;
    return arrived_ns >= std::exchange(last_arrived_ns_, arrived_ns) + kSilenceNs &&
           now_ns >= caught_up_ns_ + kSilenceNs && socket_.discarded() == discarded_;
  }

  void count_malformed(const Error& error) {
    intake_.drop(Drop::malformed);
    if (!log_limiter_.allow()) return;
    spdlog::error("source: ignoring a datagram, and for 5 s any like it without a word: {}",
                  error.what());
  }

  const ListenPolicy::Shared bound_;
  DatagramReceiver socket_;
  ListenPolicy& policy_;
  const bool spins_;
  Intake& intake_;
  const std::unique_ptr<Assembler> assembler_;
  RateLimiter log_limiter_;
  RateLimiter discard_limiter_;
  std::uint64_t last_arrived_ns_ = 0;
  std::uint64_t caught_up_ns_ = 0;  // When the socket was last seen empty, roughly.
  // Linux's count of discarded datagrams at `caught_up_ns_`.
  std::uint32_t discarded_ = socket_.discarded();
  std::uint32_t discarded_before_last_ = 0;  // That count when the last datagram came.
  BusyTimer busy_timer_;
  std::atomic<bool> awaits_slot_{false};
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
