#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include "daemon/core/peer_leases.hpp"
#include "daemon/publish/outlet_thread.hpp"

namespace spectrad {
namespace {

/// Lends slots to an shm: client. A lease is a small message that never blocks, so the lane that
/// made a frame sends it itself. The outlet's thread reads the releases.
///
/// A slot is never taken from a connected client, which may be reading it. A stalled client gets no
/// more frames instead, and keeps its slots until it disconnects.
class ShmOutlet final : public Outlet {
 public:
  ShmOutlet(const Context& context, Descriptor socket, Closed closed)
      : context_(context),
        queue_(context.settings, context.metrics, context.metrics.clients),
        socket_(std::move(socket)),
        channel_(socket_.get()),
        lent_(greet_client()),
        thread_([this] { serve(); },
                [this] {
                  queue_.close();
                  ::shutdown(socket_.get(), SHUT_RDWR);
                  const std::lock_guard lock(mutex_);
                  lent_.clear();
                },
                std::move(closed)) {}

  ~ShmOutlet() override { finish(); }

  void offer(const Payload& outgoing) override {
    queue_.push(outgoing);
    if (lend()) changed_.raise();
  }

  void finish() override {
    queue_.seal();
    finishing_ = true;
    changed_.raise();
  }

  bool closed() const override { return thread_.ended(); }

 private:
  PeerLeases greet_client() const {
    PeerLeases leases(context_.settings.queue);
    leases.greet(channel_, ShmKind::to_client, context_.pool, context_.extents);
    return leases;
  }

  /// Lends as many frames as the quota allows. Returns true if some are left waiting.
  bool lend() {
    const std::lock_guard lock(mutex_);
    while (!lent_.full()) {
      std::optional<Payload> outgoing = queue_.pop();
      if (!outgoing) return false;
      outgoing->header.published_ns = monotonic_ns();
      if (!channel_.send(shm_message(ShmKind::frame, outgoing->slot->index(), outgoing->header))) {
        ++context_.metrics.abandoned;
        stop_lending();
        return false;
      }
      context_.latencies.add_published(outgoing->header, monotonic_ns());
      ++context_.metrics.sent;
      lent_.add(std::move(outgoing->slot));
    }
    return !queue_.empty();
  }

  void stop_lending() {
    queue_.close();
    ::shutdown(socket_.get(), SHUT_WR);
  }

  void serve() {
    constexpr Seconds kPollInterval{0.01};
    const Seconds stall_timeout = context_.settings.stall_timeout;
    Deadline last_progress = Clock::now();
    bool waiting = false;
    while (!finishing_ || !queue_.drained()) {
      if (wait_for(socket_.get(), POLLIN, &changed_, waiting ? after(kPollInterval) : kNever)
              .raised) {
        changed_.clear();
      }
      if (take_releases() || !waiting) last_progress = Clock::now();
      if (channel_.ended()) return;
      waiting = lend();
      if (!waiting) continue;

      const bool stalled =
          stall_timeout.count() > 0 && Clock::now() - last_progress > stall_timeout;
      if (stalled || !sleep_until(Clock::now(), context_.give_up)) {
        spdlog::warn(
            "{}: a client released nothing for {:.3g} s, and gets no more frames; it keeps its "
            "place among max_clients until it disconnects",
            context_.settings.key, Seconds(Clock::now() - last_progress).count());
        stop_lending();
      }
    }
  }

  bool take_releases() {
    bool any = false;
    while (const auto release = channel_.receive(ShmKind::release)) {
      const std::lock_guard lock(mutex_);
      lent_.take(release->slot);
      any = true;
    }
    return any;
  }

  const Context& context_;
  ClientQueue queue_;
  Wakeup changed_;
  std::atomic<bool> finishing_{false};
  const Descriptor socket_;
  ShmChannel channel_;

  std::mutex mutex_;  // It guards lent_, and keeps the leases in the order of their frames.
  PeerLeases lent_;

  OutletThread thread_;
};

}  // namespace

std::unique_ptr<Outlet> make_shm_outlet(const Outlet::Context& context, Descriptor socket,
                                        Outlet::Closed closed) {
  return std::make_unique<ShmOutlet>(context, std::move(socket), std::move(closed));
}

}  // namespace spectrad
