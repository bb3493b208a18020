#include "daemon/core/processor.hpp"

#include <algorithm>

#include "common/base/thread.hpp"

namespace spectrad {

Processor::Processor(const Resources& resources, const Settings& settings, Metrics& metrics,
                     Deliver deliver, Fail fail)
    : resources_(resources),
      layout_(settings.layout),
      waiting_(settings.engine.waiting),
      metrics_(metrics),
      deliver_(std::move(deliver)),
      fail_(std::move(fail)),
      busy_timers_(resources.engine->lanes()),
      queue_(resources.spectra->size()) {
  retune(settings.tuning);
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
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(frame));
    ++submitted_;
  }
  queued_.notify_one();
}

std::uint32_t Processor::retune(const Tuning& tuning) {
  auto tables = std::make_shared<const Tables>(layout_, tuning);
  const std::lock_guard lock(mutex_);
  generation_ = {generation_.number + 1, std::move(tables)};
  metrics_.generation = generation_.number;
  return generation_.number;
}

bool Processor::drained() const {
  const std::lock_guard lock(mutex_);
  return closed_ || delivered_ == submitted_;
}

bool Processor::overdue(Seconds limit) const {
  return std::any_of(busy_timers_.begin(), busy_timers_.end(),
                     [&](const BusyTimer& timer) { return timer.busy_for() > limit; });
}

/// Until `holds`, or the processor is closed.
template <class Condition>
void Processor::wait(std::unique_lock<std::mutex>& lock, std::condition_variable& changed,
                     Condition holds) {
  // Spinners never queue for the lock, or they would sleep on that instead.
  if (waiting_ == Waiting::spin && !holds()) {
    lock.unlock();
    const auto got_it = [&] {
      if (holds() && lock.try_lock() && !holds()) lock.unlock();
      return lock.owns_lock();
    };
    if (!spin_until(waiting_, got_it)) lock.lock();
  }
  changed.wait(lock, [&] { return closed_ || holds(); });
}

void Processor::run_lane(int lane) try {
  std::unique_lock lock(mutex_);
  for (;;) {
    wait(lock, queued_, [&] { return taken_ != submitted_; });
    if (closed_) return;
    Frame frame = std::move(queue_.front());
    queue_.pop_front();
    const std::uint64_t turn = taken_++;
    const Generation generation = generation_;

    lock.unlock();
    process(lane, generation, frame);
    lock.lock();

    wait(lock, turn_passed_, [&] { return delivered_ == turn; });
    if (closed_) return;
    lock.unlock();
    deliver_(frame);
    frame = {};
    lock.lock();
    ++delivered_;
    turn_passed_.notify_all();
  }
} catch (const std::exception&) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(closed_, true)) fail_(std::current_exception());
}

void Processor::process(int lane, const Generation& generation, Frame& frame) {
  frame.magnitudes = resources_.magnitudes->try_acquire();
  if (!frame.magnitudes) throw std::logic_error("the pool of results was sized too small");

  FrameHeader& header = frame.header;
  header.started_ns = monotonic_ns();
  busy_timers_[lane].begin();
  const EngineTimes times = resources_.engine->process(
      lane, {generation.tables, frame.spectra->data(), {frame.magnitudes->data()}});
  busy_timers_[lane].end();
  header.done_ns = monotonic_ns();

  describe_result(*resources_.engine, layout_, *generation.tables, 0, times, header);
  header.generation = generation.number;
  metrics_.latencies.add_processed(header);
  ++metrics_.processed;
}

}  // namespace spectrad
