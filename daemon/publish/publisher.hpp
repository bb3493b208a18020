#pragma once

#include <boost/asio/ts/netfwd.hpp>
#include <functional>
#include <memory>

#include "daemon/core/frame.hpp"
#include "daemon/publish/outlet.hpp"

namespace spectrad {

class Gate;

/// One entry of `publish`. offer() comes from the engine's lanes, one at a time; all else belongs
/// to the main thread.
class Publisher {
 public:
  explicit Publisher(Outlet::Context context) : context_(std::move(context)) {}
  virtual ~Publisher() = default;

  /// Passes on the part of every n-th frame that the settings ask for.
  void offer(const Frame& frame);

  /// Takes no more clients, and closes each once its queue is written.
  virtual void finish() = 0;
  virtual bool finished() const = 0;

 protected:
  const Outlet::Context& context() const { return context_; }
  const PublisherSettings& settings() const { return context_.settings; }

 private:
  virtual void distribute(const Parcel& parcel) = 0;

  const Outlet::Context context_;
  std::uint64_t frames_seen_ = 0;
};

/// `on_client` is called on the thread of `io`, for each client that is let in.
std::unique_ptr<Publisher> make_socket_publisher(boost::asio::io_context& io, Gate& gate,
                                                 const Outlet::Context& context,
                                                 std::function<void()> on_client);

/// Only in a build with ZeroMQ. Both functions are called on the publisher's own thread.
std::unique_ptr<Publisher> make_zmq_publisher(Gate& gate, const Outlet::Context& context,
                                              std::function<void()> on_client,
                                              Outlet::Closed closed);

std::unique_ptr<Publisher> make_file_publisher(const Outlet::Context& context, const Layout& layout,
                                               Outlet::Closed closed);

}  // namespace spectrad
