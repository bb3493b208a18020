#pragma once

#include <atomic>

#include "common/base/thread.hpp"
#include "daemon/ingest/source.hpp"

namespace spectrad {

/// A source's thread. Declare it last so that it is joined first, and tell it to stop in the
/// source's destructor.
class SourceThread {
 public:
  explicit SourceThread(Source::Ended ended) : ended_(std::move(ended)) {}
  ~SourceThread() {
    if (thread_.joinable()) thread_.join();
  }

  /// Runs `acquire`, and reports how it ended.
  void start(std::function<void()> acquire) {
    thread_ = start_thread("the source", [this, acquire = std::move(acquire)] {
      try {
        acquire();
        ended_(nullptr);
      } catch (const std::exception&) {
        ended_(std::current_exception());
      }
      has_ended_ = true;
    });
  }

  bool is_running() const { return thread_.joinable() && !has_ended_; }

 private:
  const Source::Ended ended_;
  std::atomic<bool> has_ended_{false};
  std::thread thread_;
};

}  // namespace spectrad
