#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace spectrad::cpu {

/// Threads that divide a range of work. The caller is worker 0, so a pool of one has no thread.
class ThreadPool {
 public:
  /// Called with a worker's number and a chunk [first, end) of the range. It must not throw.
  using Task = std::function<void(int worker, int first, int end)>;

  explicit ThreadPool(int size);
  ~ThreadPool() { stop(); }

  /// Returns when all of [0, count) is done. Workers take chunks as they come free, so a core
  /// that is busy with a socket holds nobody up.
  template <class Body>
  void parallel_for(int count, int chunk, const Body& body) {
    run(count, chunk, Task(std::cref(body)));  // Holding a reference, a Task does not allocate.
  }

 private:
  void run(int count, int chunk, const Task& task);
  void work(int worker);
  void take_chunks(int worker);
  void stop();

  std::mutex mutex_;
  std::condition_variable begun_;
  std::condition_variable finished_;
  // Written under mutex_, and only while nobody is working.
  const Task* task_ = nullptr;
  int count_ = 0;
  int chunk_ = 0;
  // Guarded by mutex_.
  int working_ = 0;
  bool stopping_ = false;

  std::atomic<int> next_{0};
  std::vector<std::thread> threads_;
};

}  // namespace spectrad::cpu
