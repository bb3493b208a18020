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

/// Samples frames from the pipeline while a page is watching, and encodes them for the live view on
/// a thread of its own.
class Tap {
 public:
  /// Called on the thread of `io`.
  using OnMessage = std::function<void(std::string message)>;

  /// `on_watch` is called with each watch_until().
  Tap(boost::asio::io_context& io, const FrameShape& shape, std::function<void()> on_watch);
  ~Tap();

  /// The lanes call this for every frame. Unless a frame is wanted, it only reads a flag.
  void offer(const ProcessedFrame& frame) {
    if (wanted_.load(std::memory_order_relaxed)) take(frame);
  }

  /// Sends messages to `on_message` from now until the deadline.
  void watch_until(Deadline deadline, OnMessage on_message);

 private:
  void take(const ProcessedFrame& frame);
  void run();

  boost::asio::io_context& io_;
  const FrameShape shape_;
  const std::function<void()> on_watch_;
  std::atomic<bool> wanted_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  // mutex_ guards these.
  Deadline watched_until_;
  OnMessage on_message_;
  std::optional<ProcessedFrame> frame_;
  bool throttled_ = false;
  bool closed_ = false;

  std::thread thread_;
};

}  // namespace spectrad
