#pragma once

#include <boost/asio/ts/netfwd.hpp>
#include <functional>
#include <memory>

#include "daemon/publishers/client_writer.hpp"

namespace spectrad {

/// One entry of `publish`. Whoever carries a frame calls offer() and would_block(), one at a time,
/// and everything else belongs to the main thread.
class Publisher {
 public:
  explicit Publisher(PublisherContext context) : context_(std::move(context)) {}
  virtual ~Publisher() = default;

  /// Publishes every n-th of the spectra or of one output's results, as its settings say.
  virtual void offer(const ProcessedFrame& frame) {
    const Payload& payload = payload_of(frame);
    if (!payload.slot || frames_seen_++ % settings().every != 0) return;
    distribute(payload);
    ++context_.metrics.due;
  }

  /// Whether the next offer() may wait for a client. An answer of false holds until that offer().
  virtual bool would_block() const = 0;

  /// Accepts no more clients, and closes each one once its queue has been written.
  virtual void finish() = 0;
  virtual bool finished() const = 0;

  /// Whether offer() has to wait for a disk now.
  virtual bool waits_for_disk() const { return false; }
  /// Stops offering frames to a client that has blocked offer() since `since`. Returns whether
  /// there was such a client.
  virtual bool shed_client_blocking_since(Deadline /*since*/) { return false; }

 protected:
  const PublisherContext& context() const { return context_; }
  const PublisherSettings& settings() const { return context_.settings; }
  const Payload& payload_of(const ProcessedFrame& frame) const {
    return settings().data == Data::spectra ? frame.spectra : frame.results[settings().output];
  }

 private:
  virtual void distribute(const Payload& outgoing) = 0;

  const PublisherContext context_;
  std::uint64_t frames_seen_ = 0;
};

// The publishers that serve sockets.

class ListenPolicy;

/// Serves each client that connects through a writer from `make_writer`, and then calls
/// `on_client` on the thread of `io`.
std::unique_ptr<Publisher> make_socket_publisher(boost::asio::io_context& io, ListenPolicy& policy,
                                                 const PublisherContext& context,
                                                 WriterFactory make_writer,
                                                 std::function<void()> on_client);

/// Exists only in a build with ZeroMQ. Both callbacks run on the publisher's own thread.
std::unique_ptr<Publisher> make_zmq_publisher(ListenPolicy& policy, const PublisherContext& context,
                                              std::function<void()> on_client,
                                              WriterThread::Closed closed);

}  // namespace spectrad
