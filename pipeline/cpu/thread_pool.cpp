#include "pipeline/cpu/thread_pool.hpp"

#include <algorithm>

#include "common/base/thread.hpp"

namespace spectrad::cpu {

Team::Team(int size) {
  threads_.reserve(size);
  try {
    for (int member = 1; member < size; ++member) {
      threads_.push_back(start_thread("each of pipeline.threads", &Team::serve, this, member));
    }
  } catch (const std::exception&) {
    dismiss();
    throw;
  }
}

void Team::run(int count, int piece, const Job& job) {
  std::unique_lock lock(mutex_);
  job_ = &job;
  count_ = count;
  piece_ = piece;
  next_ = 0;
  lock.unlock();
  if (count > piece) begun_.notify_all();

  take_pieces(0);
  lock.lock();
  finished_.wait(lock, [&] { return working_ == 0; });
}

void Team::serve(int member) {
  std::unique_lock lock(mutex_);
  for (;;) {
    begun_.wait(lock, [&] { return dismissed_ || next_ < count_; });
    if (dismissed_) return;
    ++working_;
    lock.unlock();
    take_pieces(member);
    lock.lock();
    if (--working_ == 0) finished_.notify_one();
  }
}

void Team::take_pieces(int member) {
  for (int first = next_.fetch_add(piece_); first < count_; first = next_.fetch_add(piece_)) {
    (*job_)(member, first, std::min(first + piece_, count_));
  }
}

void Team::dismiss() {
  {
    const std::lock_guard lock(mutex_);
    dismissed_ = true;
  }
  begun_.notify_all();
  for (auto& thread : threads_) thread.join();
}

}  // namespace spectrad::cpu
