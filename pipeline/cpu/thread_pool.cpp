#include "pipeline/cpu/thread_pool.hpp"

#include <algorithm>

#include "common/base/thread.hpp"

namespace spectrad::cpu {

ThreadPool::ThreadPool(int size) {
  threads_.reserve(size);
  try {
    for (int worker = 1; worker < size; ++worker) {
      threads_.push_back(start_thread("each of pipeline.threads", &ThreadPool::work, this, worker));
    }
  } catch (const std::exception&) {
    stop();
    throw;
  }
}

void ThreadPool::run(int count, int piece, const Task& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  piece_ = piece;
  next_ = 0;
  lock.unlock();
  if (count > piece) begun_.notify_all();

  take_pieces(0);
  lock.lock();
  finished_.wait(lock, [&] { return working_ == 0; });
}

void ThreadPool::work(int worker) {
  std::unique_lock lock(mutex_);
  for (;;) {
    begun_.wait(lock, [&] { return stopping_ || next_ < count_; });
    if (stopping_) return;
    ++working_;
    lock.unlock();
    take_pieces(worker);
    lock.lock();
    if (--working_ == 0) finished_.notify_one();
  }
}

void ThreadPool::take_pieces(int worker) {
  for (int first = next_.fetch_add(piece_); first < count_; first = next_.fetch_add(piece_)) {
    (*task_)(worker, first, std::min(first + piece_, count_));
  }
}

void ThreadPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  begun_.notify_all();
  for (auto& thread : threads_) thread.join();
}

}  // namespace spectrad::cpu
