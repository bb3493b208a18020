#include "daemon/publish/client_watch.hpp"
#include "daemon/publish/outlet_thread.hpp"

namespace spectrad {
namespace {

/// Writes the frames of its queue to a socket or a file.
class WriterOutlet final : public Outlet {
 public:
  WriterOutlet(const Context& context, std::unique_ptr<FrameWriter> writer, Closed closed)
      : context_(context),
        queue_(context.settings, context.metrics, context.metrics.clients),
        writer_(std::move(writer)),
        client_(watch_client()),
        thread_([this] { serve(); },
                [this] {
                  writer_.reset();
                  queue_.close();
                },
                std::move(closed)) {}

  ~WriterOutlet() override { finish(); }

  void offer(const Payload& outgoing) override {
    queue_.push(outgoing);
    changed_.raise();
  }

  void finish() override {
    queue_.seal();
    changed_.raise();
  }

  bool closed() const override { return thread_.ended(); }

  bool close_if_half_closed() override {
    if (!queue_.seal_if_half_closed()) return false;
    changed_.raise();
    return true;
  }

 private:
  void serve() {
    while (!queue_.drained()) {
      if (std::optional<Payload> outgoing = queue_.pop()) {
        write(*outgoing);
        continue;
      }
      if (!client_) {
        sleep_until(kNever, changed_);
      } else if (!client_->wait(changed_)) {
        return;
      }
      changed_.clear();
    }
    if (client_) client_->linger(write_limits());
  }

  void write(Payload& outgoing) try {
    outgoing.header.published_ns = monotonic_ns();
    writer_->write(outgoing.header, outgoing.slot->data(), write_limits());
    context_.latencies.add_published(outgoing.header, monotonic_ns());
    ++context_.metrics.sent;
  } catch (const std::exception&) {
    ++context_.metrics.abandoned;
    throw;
  }

  WriteLimits write_limits() const { return {context_.settings.stall_timeout, &context_.give_up}; }

  std::optional<ClientWatch> watch_client() {
    const Url& url = context_.settings.url;
    if (!url.has_connections()) return std::nullopt;
    return ClientWatch(writer_->fd(), url.has_host(), [this] { queue_.mark_half_closed(); });
  }

  const Context& context_;
  ClientQueue queue_;
  Wakeup changed_;
  // Only the outlet's thread touches these.
  std::unique_ptr<FrameWriter> writer_;
  std::optional<ClientWatch> client_;  // A file has none.

  OutletThread thread_;
};

}  // namespace

std::unique_ptr<Outlet> make_socket_outlet(const Outlet::Context& context, Descriptor socket,
                                           Outlet::Closed closed) {
  auto writer = std::make_unique<FrameWriter>(std::move(socket), FrameWriter::Medium::socket,
                                              context.settings.framing);
  return std::make_unique<WriterOutlet>(context, std::move(writer), std::move(closed));
}

std::unique_ptr<Outlet> make_file_outlet(const Outlet::Context& context,
                                         std::unique_ptr<FrameWriter> writer,
                                         Outlet::Closed closed) {
  return std::make_unique<WriterOutlet>(context, std::move(writer), std::move(closed));
}

}  // namespace spectrad
