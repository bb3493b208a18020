#pragma once

#include "daemon/core/frame.hpp"
#include "daemon/publish/outlet.hpp"

namespace spectrad {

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
  virtual void distribute(const OutgoingFrame& outgoing) = 0;

  const Outlet::Context context_;
  std::uint64_t frames_seen_ = 0;
};

}  // namespace spectrad
