#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <condition_variable>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "common/base/clock.hpp"
#include "daemon/core/frame.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// Takes a frame off the pipeline now and then, while somebody looks, and makes the live view's
/// message of it on a thread of its own.
class Tap {
 public:
  /// Called on the thread of `io`.
  using OnMessage = std::function<void(std::string message)>;

  /// `on_watch` is called with each watch_until().
  Tap(boost::asio::io_context& io, const FrameShape& shape, std::function<void()> on_watch);
  ~Tap();

  /// For the lanes. Unless a frame is wanted, it only reads a flag.
  void offer(const Frame& frame) {
    if (wanted_.load(std::memory_order_relaxed)) take(frame);
  }

  /// Messages go to `made` from now until the deadline.
  void watch_until(Deadline deadline, OnMessage on_message);

 private:
  void take(const Frame& frame);
  void run();

  boost::asio::io_context& io_;
  const FrameShape shape_;
  const std::function<void()> on_watch_;
  std::atomic<bool> wanted_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_.
  Deadline watched_until_;
  OnMessage on_message_;
  std::optional<Frame> frame_;
  bool throttled_ = false;
  bool closed_ = false;

  std::thread thread_;
};

}  // namespace spectrad
