#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <condition_variable>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "common/base/clock.hpp"
#include "daemon/core/frame.hpp"
#include "pipeline/imaging/preview.hpp"

namespace spectrad {

/// Samples the results of the outputs that pages are watching, and encodes them for the live view
/// on a thread of its own. It holds at most one slot of each pool.
class Tap {
 public:
  /// Called on the thread of `io`.
  using OnMessage = std::function<void(std::string message)>;
  /// Called with each watch_until().
  using OnWatch = std::function<void(int output, Deadline deadline)>;

  Tap(boost::asio::io_context& io, const Layout& layout, OnWatch on_watch);
  ~Tap();

  /// The lanes call this for every frame. Unless a page is watching, it only reads a flag.
  void offer(const ProcessedFrame& frame) {
    if (watched_.load(std::memory_order_relaxed)) take(frame);
  }

  /// Sends an output's messages to `on_message` from now until the deadline.
  void watch_until(int output, Deadline deadline, OnMessage on_message);

 private:
  /// The tap's state for one output.
  struct Channel {
    bool has_result() const { return slot || !copy.empty(); }

    Deadline watched_until;
    Deadline throttled_until;
    OnMessage on_message;
    FrameHeader header;
    Lease slot;                   // It is held until its message is made.
    std::vector<std::byte> copy;  // This is the newest en-face picture that is not yet shown.
  };

  void take(const ProcessedFrame& frame);
  void run();
  int next_output() const;
  void encode(int output, std::unique_lock<std::mutex>& lock);
  Seconds period_for(Seconds cost) const;

  boost::asio::io_context& io_;
  const Layout& layout_;
  const OnWatch on_watch_;
  std::atomic<bool> watched_{false};
  RawLine raw_;  // Only the tap's thread uses it.

  std::mutex mutex_;
  std::condition_variable changed_;
  // mutex_ guards these.
  std::vector<Channel> channels_;
  Lease spectra_;
  bool closed_ = false;

  std::thread thread_;
};

}  // namespace spectrad
