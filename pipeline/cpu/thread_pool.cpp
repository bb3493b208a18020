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

void ThreadPool::run(int count, int chunk, const Task& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  chunk_ = chunk;
  next_ = 0;
  lock.unlock();
  if (count > chunk) begun_.notify_all();

  take_chunks(0);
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
    take_chunks(worker);
    lock.lock();
    if (--working_ == 0) finished_.notify_one();
  }
}

void ThreadPool::take_chunks(int worker) {
  for (int first = next_.fetch_add(chunk_); first < count_; first = next_.fetch_add(chunk_)) {
    (*task_)(worker, first, std::min(first + chunk_, count_));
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
