#include "daemon/dataflow/processor.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/base/thread.hpp"
#include "config/settings/pools.hpp"
#include "daemon/dataflow/scheduling.hpp"

namespace spectrad {
namespace {

constexpr Seconds kWaitForLane{200e-6};

/// What it costs to give a frame to a lane under load. It counts as nothing if the lane spins and
/// the source reads the next frame meanwhile. An shm: source has nothing to read, so it gains no
/// time.
Seconds cost_of_hand_over(const Settings& settings, Waiting waiting) {
  return Seconds(waiting == Waiting::sleep || settings.source.url.shares_pool() ? 5e-6 : 0);
}

}  // namespace

Processor::Processor(const Resources& resources, const Settings& settings, std::uint32_t generation,
                     Metrics& metrics, Deliver deliver, Fail fail, MayBorrow may_borrow)
    : resources_(resources),
      layout_(resources.layout),
      always_computed_(always_computed(settings)),
      waiting_(waiting_on_these_cores(settings.engine.waiting)),
      hand_over_(cost_of_hand_over(settings, waiting_)),
      metrics_(metrics),
      earlier_counts_(metrics.scan.read()),
      deliver_(std::move(deliver)),
      fail_(std::move(fail)),
      may_borrow_(std::move(may_borrow)),
      busy_timers_(resources.engine->lanes()),
      queue_(resources.spectra->size() + 1),  // finish() needs the extra place.
      planner_(layout_),
      last_run_(resources.warm_up) {
  retune(settings, std::make_shared<const Tables>(layout_, settings.tuning), generation);
  const RealTimeScope real_time(settings.priority);
  threads_.reserve(resources.engine->lanes());
  try {
    for (int lane = 0; lane < resources.engine->lanes(); ++lane) {
      threads_.push_back(
          start_thread("each of pipeline.streams", &Processor::run_lane, this, lane));
    }
  } catch (const std::exception&) {
    close();
    throw;
  }
}

Processor::~Processor() {
  close();
}

void Processor::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  queued_.notify_all();
  turn_passed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Processor::submit(Frame frame) {
  std::unique_lock lock(mutex_);
  // Once a lane has had to take a tiny frame, all the later ones would queue behind it, and each
  // would cost more in wake-ups than in work. A short wait lets the lane finish instead.
  if (borrows_ && last_run_ <= hand_over_) {
    turn_passed_.wait_for(lock, kWaitForLane, [&] { return delivered_ == submitted_; });
  }
  is_borrowing_ = should_borrow(frame);
  queue_.push_back(std::move(frame));
  ++submitted_;
  if (is_borrowing_) {
    carry_frame(0, lock);  // Lane 0's own thread gets no frame until this returns.
    is_borrowing_ = false;
  } else if (queue_.size() > awake_lanes_) {
    lock.unlock();
    queued_.notify_one();
  }
}

/// While the source carries a frame it takes no other in, so nothing overlaps. That costs no rate
/// if the source had as much time to spare before this frame, or if a hand-over would take longer.
bool Processor::should_borrow(const Frame& frame) const {
  if (!borrows_ || closed_ || delivered_ != submitted_ || last_run_ > kShortFrame) return false;
  const std::uint64_t began_ns = std::max(frame.noticed_ns, last_done_ns_);
  const Seconds spare{to_seconds(began_ns - last_done_ns_)};
  return last_run_ <= std::max(spare, hand_over_) && may_borrow_();
}

bool Processor::stop_borrowing() {
  const std::lock_guard lock(mutex_);
  borrows_ = false;
  return !is_borrowing_;
}

void Processor::finish() {
  stop_borrowing();
  if (layout_.scan.groups_frames()) submit({});
}

void Processor::watch_until(int output, Deadline deadline) {
  const std::lock_guard lock(mutex_);
  watched_until_.at(output) = deadline;
}

void Processor::retune(const Settings& settings, std::shared_ptr<const Tables> tables,
                       std::uint32_t generation, From from) {
  Generation next{generation, std::move(tables), std::make_shared<const Settings>(settings)};
  const std::lock_guard lock(mutex_);
  if (from == From::next_place) {
    next_generation_ = std::move(next);
  } else {
    generation_ = std::move(next);
    next_generation_.reset();
    frames_waited_ = 0;
  }
}

/// A sender whose numbers begin no place gets the change after a place's worth of frames.
void Processor::begin_generation_if_due(const Frame& frame) {
  if (!next_generation_ || !frame.spectra) return;
  const int repeats = layout_.scan.repeats;
  const auto index = FrameIdentity{frame.number, generation_.tables->scan_offset()}.index();
  if (index.value_or(0) % repeats != 0 && ++frames_waited_ < repeats) return;
  generation_ = *std::exchange(next_generation_, std::nullopt);
  frames_waited_ = 0;
}

void Processor::after_frames_in_flight(std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  if (delivered_ == submitted_) return action();
  actions_.emplace(submitted_.load(), std::move(action));
}

bool Processor::drained() const {
  const std::lock_guard lock(mutex_);
  return closed_ || delivered_ == submitted_;
}

Seconds Processor::stuck_for() {
  Seconds longest{0};
  for (BusyTimer& timer : busy_timers_) longest = std::max(longest, timer.busy_for());
  return longest;
}

/// Lets go of the lock until the condition holds or the time for spinning is up.
template <class Condition>
void Processor::spin(std::unique_lock<std::mutex>& lock, Condition holds) {
  if (waiting_ == Waiting::sleep || holds()) return;
  lock.unlock();
  // Spinners never queue for the lock, or they would sleep on that instead.
  const auto got_it = [&] {
    if (holds() && lock.try_lock() && !holds()) lock.unlock();
    return lock.owns_lock();
  };
  if (!spin_until(waiting_, got_it)) lock.lock();
}

void Processor::run_lane(int lane) {
  const auto has_frame = [&] { return taken_ != submitted_; };
  std::unique_lock lock(mutex_);
  for (;;) {
    ++awake_lanes_;
    spin(lock, has_frame);
    --awake_lanes_;
    queued_.wait(lock, [&] { return closed_ || has_frame(); });
    if (closed_) return;
    carry_frame(lane, lock);
  }
}

/// Takes the first frame of the queue to the publishers. The lock is held before and after.
void Processor::carry_frame(int lane, std::unique_lock<std::mutex>& lock) try {
  Task task = take_task();
  lock.unlock();
  ProcessedFrame processed;
  process(lane, task, processed);

  lock.lock();
  const auto has_turn = [&] { return delivered_ == task.turn; };
  spin(lock, has_turn);
  turn_passed_.wait(lock, [&] { return closed_ || has_turn(); });
  if (closed_) return;
  lock.unlock();
  label(task, processed);
  deliver_(processed);
  processed = {};

  lock.lock();
  last_done_ns_ = task.frame.header.done_ns;
  last_run_ = Seconds(to_seconds(last_done_ns_ - task.frame.header.started_ns));
  ++delivered_;
  while (!actions_.empty() && actions_.begin()->first <= delivered_) {
    actions_.extract(actions_.begin()).mapped()();
  }
  turn_passed_.notify_all();
} catch (const std::exception&) {
  if (!lock.owns_lock()) lock.lock();
  if (!std::exchange(closed_, true)) fail_(std::current_exception());
}

Processor::Task Processor::take_task() {
  begin_generation_if_due(queue_.front());
  Task task{std::move(queue_.front()), taken_++, generation_, {}};
  queue_.pop_front();
  task.is_lone = task.turn == delivered_ && queue_.empty();
  const Frame& frame = task.frame;
  const std::uint64_t late_before = planner_.counts().late_frames;
  task.plan = frame.spectra ? planner_.plan({frame.number, generation_.tables->scan_offset(),
                                             frame.header.stream_id, generation_.number},
                                            wanted_outputs())
                            : planner_.finish();
  task.is_late = planner_.counts().late_frames != late_before;
  if (layout_.scan.groups_frames()) metrics_.scan.set(earlier_counts_ + planner_.counts());
  return task;
}

OutputSet Processor::wanted_outputs() const {
  OutputSet wanted = always_computed_;
  if (static_cast<int>(wanted.count()) == layout_.output_count()) return wanted;
  const Deadline now = Clock::now();
  for (int output = 0; output < layout_.output_count(); ++output) {
    if (now < watched_until_[output]) wanted.set(output);
  }
  return wanted;
}

void Processor::process(int lane, Task& task, ProcessedFrame& processed) {
  std::optional<Turn> turn;
  if (layout_.keeps_state()) turn.emplace(enqueue_order_, task.turn);
  const Lease& spectra = task.frame.spectra;
  Job job{task.generation.tables,
          spectra ? spectra->data() : nullptr,
          {},
          task.plan,
          turn ? &*turn : nullptr,
          task.is_lone};
  for (int output = 0; output < layout_.output_count(); ++output) {
    Lease& slot = processed.results[output].slot;
    if (task.plan.gives_result(layout_, output)) {
      slot = resources_.results[output]->try_acquire();
      if (!slot) throw std::logic_error("the pool of results was sized too small");
    }
    job.results.push_back(slot ? slot->data() : nullptr);
  }

  FrameHeader& header = task.frame.header;
  header.started_ns = monotonic_ns();
  const EngineTimes times = [&] {
    const BusyTimer::Scope timed(&busy_timers_[lane]);
    return resources_.engine->process(lane, job);
  }();
  header.done_ns = monotonic_ns();
  describe_run(*resources_.engine, times, task.plan, header);
  header.generation = task.generation.number;
  if (!spectra) return;
  if (task.is_late && late_warnings_.allow()) {
    spdlog::warn(
        "scan: frame {} came twice or after a later one, so it joins no place. "
        "If that goes on, check how the sender numbers its frames",
        task.frame.number);
  }
  metrics_.latencies.add_processed(header);
  metrics_.slow_frames.add_processed(header, task.frame.noticed_ns);
  ++metrics_.processed;
  processed.spectra.slot = std::move(task.frame.spectra);
}

/// Gives each payload its header.
void Processor::label(const Task& task, ProcessedFrame& processed) {
  const Tables& tables = *task.generation.tables;
  for (int output = 0; output < layout_.output_count(); ++output) {
    const auto header = result_headers_.next(layout_, tables, task.plan, output, task.frame.header);
    if (!header) continue;
    processed.results[output].header = *header;
    processed.results[output].number = task.frame.number;
    // A short place is brought out by the next frame, but keeps the settings of its own frames.
    const bool is_earlier = header->generation != task.generation.number;
    processed.results[output].settings = is_earlier ? last_labelled_ : task.generation.settings;
    // A partial picture waits for the next volume, and has the times of its own last frame.
    processed.results[output].was_held = header->done_ns != task.frame.header.done_ns;
  }
  last_labelled_ = task.generation.settings;
  processed.reversed = task.plan.reversed;
  processed.spectra.header = task.frame.header;
  processed.spectra.number = task.frame.number;
  processed.spectra.settings = task.generation.settings;
  describe_spectra(layout_, tables, processed.spectra.header);
}

}  // namespace spectrad
