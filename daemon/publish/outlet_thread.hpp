#pragma once

#include <mutex>

#include "common/base/thread.hpp"
#include "daemon/publish/outlet.hpp"

namespace spectrad {

/// An outlet's thread. Declare it last, so that it starts after the other members and is joined
/// before they are destroyed.
class OutletThread {
 public:
  /// Runs `serve`, which may throw, then `clean_up`, and then reports.
  OutletThread(std::function<void()> serve, std::function<void()> clean_up, Outlet::Closed report)
      : thread_(start_thread("a client or a file",
                             [this, serve = std::move(serve), clean_up = std::move(clean_up),
                              report = std::move(report)] {
                               std::optional<std::string> failure;
                               try {
                                 serve();
                               } catch (const std::exception& error) {
                                 failure = error.what();
                               }
                               clean_up();
                               // Whoever sees ended() can rely on the report having been made, and
                               // the reverse.
                               const std::lock_guard lock(mutex_);
                               ended_ = true;
                               report(failure);
                             })) {}
  ~OutletThread() { thread_.join(); }

  bool ended() const {
    const std::lock_guard lock(mutex_);
    return ended_;
  }

 private:
  mutable std::mutex mutex_;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace spectrad
