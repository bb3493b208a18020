#include "daemon/publish/client_watch.hpp"
#include "daemon/publish/outlet_thread.hpp"

namespace spectrad {
namespace {

/// Writes the frames of its queue to a socket or a file.
class StreamOutlet final : public Outlet {
 public:
  StreamOutlet(const Context& context, std::unique_ptr<FrameWriter> writer, Closed closed)
      : context_(context),
        mailbox_(context.settings, context.books, context.books.clients),
        writer_(std::move(writer)),
        client_(watch_client()),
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
      if (!client_) {
        sleep_until(kNever, changed_);
      } else if (!client_->wait(changed_)) {
        return;
      }
      changed_.clear();
    }
    if (client_) client_->linger(patience());
  }

  void write(Parcel& parcel) try {
    parcel.header.published_ns = monotonic_ns();
    writer_->write(parcel.header, parcel.payload->data(), patience());
    context_.latencies.add_published(parcel.header, monotonic_ns());
    ++context_.books.sent;
  } catch (const std::exception&) {
    ++context_.books.abandoned;
    throw;
  }

  Patience patience() const { return {context_.settings.stall_timeout, &context_.give_up}; }

  std::optional<ClientWatch> watch_client() {
    const Url& url = context_.settings.url;
    if (!url.has_connections()) return std::nullopt;
    return ClientWatch(writer_->fd(), url.has_host(), [this] { mailbox_.doubt(); });
  }

  const Context& context_;
  Mailbox mailbox_;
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
  return std::make_unique<StreamOutlet>(context, std::move(writer), std::move(closed));
}

std::unique_ptr<Outlet> make_file_outlet(const Outlet::Context& context,
                                         std::unique_ptr<FrameWriter> writer,
                                         Outlet::Closed closed) {
  return std::make_unique<StreamOutlet>(context, std::move(writer), std::move(closed));
}

}  // namespace spectrad
