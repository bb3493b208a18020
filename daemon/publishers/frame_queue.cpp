#include "daemon/publishers/frame_queue.hpp"

#include <utility>

namespace spectrad {

FrameQueue::FrameQueue(const PublisherSettings& settings, PublisherMetrics& metrics,
                       Counter* clients, bool is_on)
    : on_full_(settings.on_full),
      is_optional_(settings.recording.optional),
      metrics_(metrics),
      clients_(clients),
      frames_(settings.queue + settings.recording.before),
      history_(settings.recording.before),
      is_on_(is_on) {
  set_counted(true);
}

void FrameQueue::push(const Payload& outgoing) {
  std::unique_lock lock(mutex_);
  if (must_wait()) wait_for_room(lock);
  if (sealed_) return;
  if (!is_on_) return add_to_history(outgoing);
  enqueue(outgoing);
  has_item_.notify_one();
}

bool FrameQueue::must_wait() const {
  return on_full_ == OnFull::block && frames_.full() && is_on_ && !sealed_ && !is_stalled_;
}

void FrameQueue::wait_for_room(std::unique_lock<std::mutex>& lock) {
  constexpr std::chrono::seconds kLongestOptionalWait{1};
  const auto may_go_on = [&] { return !must_wait(); };
  blocking_since_ = Clock::now();
  if (!is_optional_) {
    has_room_.wait(lock, may_go_on);
  } else if (!has_room_.wait_for(lock, kLongestOptionalWait, may_go_on)) {
    is_stalled_ = true;
  }
  blocking_since_ = kNever;
}

void FrameQueue::enqueue(const Payload& outgoing) {
  ++metrics_.offered;
  if (frames_.full()) {
    remove_oldest();
    ++metrics_.dropped;
    ++dropped_since_last_;
  }
  frames_.push_back(outgoing);
}

void FrameQueue::add_to_history(Payload outgoing) {
  outgoing.was_held = true;
  history_.push_back(std::move(outgoing));  // A full circular buffer overwrites its oldest entry.
  if (frames_.size() + history_.size() > frames_.capacity()) history_.pop_front();
}

std::optional<Payload> FrameQueue::try_pop() {
  const std::lock_guard lock(mutex_);
  if (frames_.empty()) return std::nullopt;
  return take_oldest();
}

Payload FrameQueue::remove_oldest() {
  Payload outgoing = std::move(frames_.front());
  frames_.pop_front();
  ++removed_;
  return outgoing;
}

Payload FrameQueue::take_oldest() {
  Payload outgoing = remove_oldest();
  outgoing.header.dropped = std::exchange(dropped_since_last_, 0);
  if (frames_.empty()) is_stalled_ = false;
  set_counted(true);
  has_room_.notify_one();
  return outgoing;
}

std::optional<Payload> FrameQueue::oldest() const {
  const std::lock_guard lock(mutex_);
  return frames_.empty() ? std::nullopt : std::optional(frames_.front());
}

bool FrameQueue::empty() const {
  const std::lock_guard lock(mutex_);
  return frames_.empty();
}

bool FrameQueue::would_block() const {
  const std::lock_guard lock(mutex_);
  return must_wait();
}

void FrameQueue::seal() {
  const std::lock_guard lock(mutex_);
  set_sealed();
}

void FrameQueue::set_sealed() {
  sealed_ = true;
  has_room_.notify_all();
  has_item_.notify_all();
}

bool FrameQueue::shed_if_blocking_since(Deadline since) {
  const std::lock_guard lock(mutex_);
  if (!must_wait() || blocking_since_ > since) return false;
  was_shed_ = true;
  set_sealed();
  return true;
}

bool FrameQueue::was_shed() const {
  const std::lock_guard lock(mutex_);
  return was_shed_;
}

bool FrameQueue::drained() const {
  const std::lock_guard lock(mutex_);
  return sealed_ && frames_.empty();
}

void FrameQueue::close() {
  const std::lock_guard lock(mutex_);
  set_sealed();
  for (; !frames_.empty(); remove_oldest()) ++metrics_.abandoned;
  set_counted(false);
}

void FrameQueue::mark_half_closed() {
  const std::lock_guard lock(mutex_);
  set_counted(false);
}

bool FrameQueue::seal_if_half_closed() {
  const std::lock_guard lock(mutex_);
  if (counted_ || !frames_.empty()) return false;
  set_sealed();
  return true;
}

void FrameQueue::set_counted(bool counted) {
  if (std::exchange(counted_, counted) == counted || clients_ == nullptr) return;
  counted ? ++*clients_ : --*clients_;
}

void FrameQueue::push(RecordCommand command) {
  const std::lock_guard lock(mutex_);
  is_on_ = command.on;
  if (command.volumes > 0) history_.clear();
  commands_.push_back({removed_ + frames_.size(), std::move(command)});
  for (; is_on_ && !history_.empty(); history_.pop_front()) enqueue(history_.front());
  has_item_.notify_one();
  has_room_.notify_one();  // A queue that is off does not block.
}

bool FrameQueue::is_on() const {
  const std::lock_guard lock(mutex_);
  return is_on_;
}

bool FrameQueue::is_command_due() const {
  return !commands_.empty() && commands_.front().frames_before <= removed_;
}

std::optional<FrameQueue::Item> FrameQueue::wait_and_pop() {
  std::unique_lock lock(mutex_);
  has_item_.wait(lock, [&] { return sealed_ || !frames_.empty() || is_command_due(); });
  if (is_command_due()) {
    Item command = std::move(commands_.front().command);
    commands_.pop_front();
    return command;
  }
  if (frames_.empty()) return std::nullopt;
  return take_oldest();
}

void FrameQueue::switch_off() {
  const std::lock_guard lock(mutex_);
  // A waiting command has already said what comes next. Without one, the abandoned frames become
  // the history of the next recording.
  if (commands_.empty()) is_on_ = false;
  while (!frames_.empty() && !is_command_due()) {
    Payload outgoing = remove_oldest();
    ++metrics_.abandoned;
    if (commands_.empty()) add_to_history(std::move(outgoing));
  }
  has_room_.notify_one();
}

}  // namespace spectrad
