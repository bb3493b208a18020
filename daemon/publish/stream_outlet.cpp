#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "daemon/publish/outlet_thread.hpp"

namespace spectrad {
namespace {

class StreamOutlet final : public Outlet {
 public:
  StreamOutlet(const Context& context, std::unique_ptr<FrameWriter> writer, Closed closed)
      : context_(context),
        mailbox_(context.settings, context.books, context.books.clients),
        writer_(std::move(writer)),
        socket_(writer_->medium() == FrameWriter::Medium::socket ? writer_->fd() : -1),
        thread_([this] { serve(); },
                [this] {
                  writer_.reset();
                  mailbox_.close();
                },
                std::move(closed)) {}

  ~StreamOutlet() override { finish(); }

  void offer(const Parcel& parcel) override {
    mailbox_.put(parcel);
    changed_.raise();
  }

  void finish() override {
    mailbox_.seal();
    changed_.raise();
  }

  bool closed() const override { return thread_.ended(); }

  bool close_if_in_doubt() override {
    if (!mailbox_.seal_if_in_doubt()) return false;
    changed_.raise();
    return true;
  }

 private:
  void serve() {
    while (!mailbox_.exhausted()) {
      if (std::optional<Parcel> parcel = mailbox_.take()) {
        write(*parcel);
        continue;
      }
      const Woken woken = wait_for(socket_, client_may_speak_ ? POLLIN : 0, &changed_);
      if (woken.raised) changed_.clear();
      if (!is_still_there(woken)) return;
    }
    if (socket_ >= 0) linger();
  }

  void write(Parcel& parcel) try {
    parcel.header.published_ns = monotonic_ns();
    writer_->write(parcel.header, parcel.payload->data(),
                   {context_.settings.stall_timeout, &context_.give_up});
    context_.latencies.add_published(parcel.header, monotonic_ns());
    ++context_.books.sent;
  } catch (const std::exception&) {
    ++context_.books.abandoned;
    throw;
  }

  /// Throws away whatever the client has sent.
  bool is_still_there(const Woken& woken) {
    if ((woken.events & (POLLHUP | POLLERR)) != 0) return false;
    std::array<char, 1 << 16> ignored;
    if (woken.events != 0 && ::recv(socket_, ignored.data(), ignored.size(), 0) == 0) {
      client_may_speak_ = false;
      mailbox_.doubt();
    }
    return true;
  }

  // Input that meets a closed socket resets the connection, and TCP then throws away what it has
  // not yet delivered. So the socket stays open until the client's host has every byte.
  void linger() {
    constexpr Seconds kBetweenChecks{0.005};
    const Seconds stall_timeout = context_.settings.stall_timeout;
    Deadline last_progress;
    for (int undelivered = 0; client_may_speak_;) {
      const int before = undelivered;
      if (context_.settings.url.scheme == Scheme::tcp) ::ioctl(socket_, SIOCOUTQ, &undelivered);
      if (undelivered != before) last_progress = Clock::now();
      const Woken woken = wait_for(socket_, POLLIN, &context_.give_up,
                                   undelivered == 0 ? Clock::now() : after(kBetweenChecks));
      const bool stalled =
          stall_timeout.count() > 0 && Clock::now() - last_progress > stall_timeout;
      if (!is_still_there(woken) || undelivered == 0 || woken.raised || stalled) return;
    }
  }

  const Context& context_;
  Mailbox mailbox_;
  Wakeup changed_;
  // Only the outlet's thread touches these.
  std::unique_ptr<FrameWriter> writer_;
  const int socket_;  // -1 for a file
  bool client_may_speak_ = true;

  OutletThread thread_;
};

}  // namespace

std::unique_ptr<Outlet> make_stream_outlet(const Outlet::Context& context,
                                           std::unique_ptr<FrameWriter> writer,
                                           Outlet::Closed closed) {
  return std::make_unique<StreamOutlet>(context, std::move(writer), std::move(closed));
}

}  // namespace spectrad
