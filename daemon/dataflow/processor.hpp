#pragma once

#include <boost/circular_buffer.hpp>
#include <condition_variable>
#include <functional>
#include <map>
#include <thread>

#include "common/base/busy_timer.hpp"
#include "common/base/clock.hpp"
#include "daemon/dataflow/frame.hpp"
#include "daemon/dataflow/resources.hpp"
#include "daemon/monitor/metrics.hpp"
#include "pipeline/result_headers.hpp"
#include "pipeline/scan/planner.hpp"

namespace spectrad {

/// Takes whole frames through the engine and hands them on in the order that they came. Each of the
/// engine's lanes has a thread that stays with its frame from the queue to the publishers. A short
/// frame that finds them all idle is carried by the thread that submits it, which saves a wake-up.
class Processor {
 public:
  /// Called for one frame at a time. It may block, to hold the pipeline back.
  using Deliver = std::function<void(const ProcessedFrame&)>;
  /// Called once if the engine fails. No frame is delivered after that.
  using Fail = std::function<void(std::exception_ptr)>;
  /// Asked while no frame is in flight: whether the submitting thread may carry one. The answer
  /// must be no if Deliver would block.
  using MayBorrow = std::function<bool()>;

  Processor(const Resources& resources, const Settings& settings, std::uint32_t generation,
            Metrics& metrics, Deliver deliver, Fail fail, MayBorrow may_borrow);
  ~Processor();

  /// Queues the frame, or carries it if it is short. It never blocks on a client: the queue has a
  /// place for every input slot. Only one thread at a time may call it.
  void submit(Frame frame);

  /// Leaves all later frames to the lanes' threads, so that submit() never waits. Returns true once
  /// the submitting thread is out of the engine, so that joining it cannot hang.
  bool stop_borrowing();

  /// Says that no more frames will come, which brings out the en-face pictures that are still open.
  void finish();

  /// Computes an output until the deadline, even if no publisher uses it.
  void watch_until(int output, Deadline deadline);

  /// A change in the middle of a place may cost that place.
  enum class From { next_frame, next_place };

  /// Applies the `tables` of `settings` to the frames that reach the engine from then on.
  void retune(const Settings& settings, std::shared_ptr<const Tables> tables,
              std::uint32_t generation, From from = From::next_frame);

  /// Calls `action` just after the frames submitted so far are delivered, and before any later one
  /// is. That may be on any thread, with a lock held, so it must be brief.
  void after_frames_in_flight(std::function<void()> action);

  /// True when every frame submitted has been delivered, or never will be.
  bool drained() const;

  /// The longest time for which any of the frames now in the engine has been there.
  Seconds stuck_for();

 private:
  struct Generation {
    std::uint32_t number = 0;
    std::shared_ptr<const Tables> tables;
    std::shared_ptr<const Settings> settings;
  };

  /// A frame that a lane has taken, with all that is decided in the frames' order.
  struct Task {
    Frame frame;
    std::uint64_t turn;
    Generation generation;
    FramePlan plan;
    bool is_late = false;
    bool is_lone = false;
  };

  bool should_borrow(const Frame& frame) const;
  void run_lane(int lane);
  void carry_frame(int lane, std::unique_lock<std::mutex>& lock);
  void begin_generation_if_due(const Frame& frame);
  Task take_task();
  OutputSet wanted_outputs() const;
  void process(int lane, Task& task, ProcessedFrame& processed);
  void label(const Task& task, ProcessedFrame& processed);
  template <class Condition>
  void spin(std::unique_lock<std::mutex>& lock, Condition holds);
  void close();

  const Resources& resources_;
  const Layout& layout_;
  const OutputSet always_computed_;
  const Waiting waiting_;
  const Seconds hand_over_;
  Metrics& metrics_;
  const ScanCounts earlier_counts_;  // The scan's counts from before a reconfiguration.
  const Deliver deliver_;
  const Fail fail_;
  const MayBorrow may_borrow_;
  std::vector<BusyTimer> busy_timers_;
  Turnstile enqueue_order_;
  RateLimiter late_warnings_;
  ResultHeaders result_headers_;  // Only the lane whose turn it is to deliver uses it.
  std::shared_ptr<const Settings> last_labelled_;

  mutable std::mutex mutex_;
  std::condition_variable queued_;
  std::condition_variable turn_passed_;
  // mutex_ guards the members from here on.
  boost::circular_buffer<Frame> queue_;
  Generation generation_;
  std::optional<Generation> next_generation_;  // It waits for a place to begin.
  int frames_waited_ = 0;
  ScanPlanner planner_;
  // Each action's key is the number of deliveries that it waits for.
  std::multimap<std::uint64_t, std::function<void()>> actions_;
  std::array<Deadline, kMaxOutputs> watched_until_{};
  bool closed_ = false;
  bool borrows_ = true;
  bool is_borrowing_ = false;
  // The number of lanes that spin on the queue, and so need no wake-up.
  std::uint64_t awake_lanes_ = 0;
  std::uint64_t last_done_ns_ = 0;
  Seconds last_run_;  // How long the engine took for the latest frame.
  // These counts are written under mutex_, and a lane that spins reads them without it.
  std::atomic<std::uint64_t> submitted_{0};
  std::atomic<std::uint64_t> taken_{0};
  std::atomic<std::uint64_t> delivered_{0};

  std::vector<std::thread> threads_;
};

}  // namespace spectrad
