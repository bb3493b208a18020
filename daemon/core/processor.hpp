#pragma once

#include <boost/circular_buffer.hpp>
#include <condition_variable>
#include <functional>
#include <thread>

#include "daemon/core/frame.hpp"
#include "daemon/core/resources.hpp"
#include "daemon/monitor/busy_timer.hpp"
#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// Takes whole frames through the engine and hands them on in the order that they came. Each of the
/// engine's lanes has a thread that stays with its frame from the queue to the publishers.
class Processor {
 public:
  /// Called on a lane's thread, for one frame at a time. It may block, to hold the pipeline back.
  using Deliver = std::function<void(const Frame&)>;
  /// Called once if the engine fails. No frame is delivered after that.
  using Fail = std::function<void(std::exception_ptr)>;

  Processor(const Resources& resources, const Settings& settings, Metrics& metrics, Deliver deliver,
            Fail fail);
  ~Processor();

  /// Never blocks: the queue has a place for every input slot.
  void submit(Frame frame);

  /// Frames that reach the engine from now on get this tuning. Gives their generation.
  std::uint32_t retune(const Tuning& tuning);

  /// True when every frame submitted has been delivered, or never will be.
  bool drained() const;

  /// True if a frame has been in the engine for longer than `limit`.
  bool overdue(Seconds limit) const;

 private:
  struct Generation {
    std::uint32_t number = 0;
    std::shared_ptr<const Tables> tables;
  };

  void run_lane(int lane);
  void process(int lane, const Generation& generation, Frame& frame);
  template <class Condition>
  void wait(std::unique_lock<std::mutex>& lock, std::condition_variable& changed, Condition holds);
  void close();

  const Resources& resources_;
  const Layout layout_;
  const Waiting waiting_;
  Metrics& metrics_;
  const Deliver deliver_;
  const Fail fail_;
  std::vector<BusyTimer> busy_timers_;

  mutable std::mutex mutex_;
  std::condition_variable queued_;
  std::condition_variable turn_passed_;
  // Guarded by mutex_.
  boost::circular_buffer<Frame> queue_;
  Generation generation_;
  bool closed_ = false;
  // Written under mutex_, and read without it by a lane that spins.
  std::atomic<std::uint64_t> submitted_{0};
  std::atomic<std::uint64_t> taken_{0};
  std::atomic<std::uint64_t> delivered_{0};

  std::vector<std::thread> threads_;
};

}  // namespace spectrad
