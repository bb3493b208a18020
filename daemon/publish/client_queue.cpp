#include "daemon/publish/client_queue.hpp"

namespace spectrad {

Mailbox::Mailbox(const PublisherSettings& settings, PublisherMetrics& books, Counter& clients)
    : on_full_(settings.on_full), books_(books), clients_(clients), queue_(settings.queue) {
  set_counted(true);
}

void Mailbox::put(const Parcel& parcel) {
  std::unique_lock lock(mutex_);
  if (on_full_ == OnFull::block) room_.wait(lock, [&] { return !queue_.full() || sealed_; });
  if (sealed_) return;
  ++books_.offered;
  if (queue_.full()) {
    ++books_.dropped;
    ++dropped_since_last_;
  }
  queue_.push_back(parcel);  // over the oldest, if it is full
}

std::optional<Parcel> Mailbox::take() {
  const std::lock_guard lock(mutex_);
  if (queue_.empty()) return std::nullopt;
  Parcel parcel = std::move(queue_.front());
  queue_.pop_front();
  parcel.header.dropped = std::exchange(dropped_since_last_, 0);
  set_counted(true);
  room_.notify_one();
  return parcel;
}

bool Mailbox::empty() const {
  const std::lock_guard lock(mutex_);
  return queue_.empty();
}

void Mailbox::seal() {
  const std::lock_guard lock(mutex_);
  sealed_ = true;
  room_.notify_all();
}

bool Mailbox::exhausted() const {
  const std::lock_guard lock(mutex_);
  return sealed_ && queue_.empty();
}

void Mailbox::close() {
  seal();
  const std::lock_guard lock(mutex_);
  books_.abandoned += queue_.size();
  queue_.clear();
  set_counted(false);
}

void Mailbox::doubt() {
  const std::lock_guard lock(mutex_);
  set_counted(false);
}

bool Mailbox::seal_if_in_doubt() {
  const std::lock_guard lock(mutex_);
  const bool in_doubt = !counted_ && queue_.empty();
  sealed_ = sealed_ || in_doubt;
  return in_doubt;
}

void Mailbox::set_counted(bool counted) {
  if (std::exchange(counted_, counted) != counted) counted ? ++clients_ : --clients_;
}

}  // namespace spectrad
