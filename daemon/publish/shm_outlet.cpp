#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include "daemon/core/peer_leases.hpp"
#include "daemon/publish/outlet_thread.hpp"

namespace spectrad {
namespace {

/// A lease is a small message that never blocks, so the lane that made a frame sends it itself. The
/// outlet's thread takes the releases.
///
/// A slot is never taken from a client that is still connected, since it may be reading it. One
/// that stalls is retired instead: it gets no more frames, and keeps its quota until it goes.
class ShmOutlet final : public Outlet {
 public:
  ShmOutlet(const Context& context, Descriptor socket, Closed closed)
      : context_(context),
        mailbox_(context.settings, context.books, context.books.clients),
        socket_(std::move(socket)),
        channel_(socket_.get()),
        lent_(greeted_ledger()),
        thread_([this] { serve(); },
                [this] {
                  mailbox_.close();
                  ::shutdown(socket_.get(), SHUT_RDWR);
                  const std::lock_guard lock(mutex_);
                  lent_.clear();
                },
                std::move(closed)) {}

  ~ShmOutlet() override { finish(); }

  void offer(const Parcel& parcel) override {
    mailbox_.put(parcel);
    if (lend()) changed_.raise();
  }

  void finish() override {
    mailbox_.seal();
    finishing_ = true;
    changed_.raise();
  }

  bool closed() const override { return thread_.ended(); }

 private:
  ShmLedger greeted_ledger() const {
    ShmLedger ledger(context_.settings.queue);
    ledger.greet(channel_, ShmKind::to_client, context_.pool, context_.extents);
    return ledger;
  }

  /// Lends as much as the quota allows. True if frames are left waiting.
  bool lend() {
    const std::lock_guard lock(mutex_);
    while (!lent_.full()) {
      std::optional<Parcel> parcel = mailbox_.take();
      if (!parcel) return false;
      parcel->header.published_ns = monotonic_ns();
      if (!channel_.send(shm_message(ShmKind::frame, parcel->payload->index(), parcel->header))) {
        ++context_.books.abandoned;
        retire();
        return false;
      }
      context_.latencies.add_published(parcel->header, monotonic_ns());
      ++context_.books.sent;
      lent_.add(std::move(parcel->payload));
    }
    return !mailbox_.empty();
  }

  void retire() {
    mailbox_.close();
    ::shutdown(socket_.get(), SHUT_WR);
  }

  void serve() {
    constexpr Seconds kBetweenChecks{0.01};
    const Seconds stall_timeout = context_.settings.stall_timeout;
    Deadline last_progress = Clock::now();
    bool waiting = false;
    while (!finishing_ || !mailbox_.exhausted()) {
      if (wait_for(socket_.get(), POLLIN, &changed_, waiting ? after(kBetweenChecks) : kNever)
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
        retire();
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
  Mailbox mailbox_;
  Wakeup changed_;
  std::atomic<bool> finishing_{false};
  const Descriptor socket_;
  ShmChannel channel_;

  std::mutex mutex_;  // also keeps the leases in the order of their frames
  ShmLedger lent_;

  OutletThread thread_;
};

}  // namespace

std::unique_ptr<Outlet> make_shm_outlet(const Outlet::Context& context, Descriptor socket,
                                        Outlet::Closed closed) {
  return std::make_unique<ShmOutlet>(context, std::move(socket), std::move(closed));
}

}  // namespace spectrad
