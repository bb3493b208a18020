#pragma once

#include "daemon/core/frame.hpp"
#include "daemon/publish/outlet.hpp"

namespace spectrad {

/// One entry of `publish`. The lanes call offer(), one at a time, and everything else belongs to
/// the main thread.
class Publisher {
 public:
  explicit Publisher(Outlet::Context context) : context_(std::move(context)) {}
  virtual ~Publisher() = default;

  /// Publishes the spectra or the magnitudes of every n-th frame, as `data` and `every` say.
  void offer(const Frame& frame);

  /// Accepts no more clients, and closes each one once its queue has been written.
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
