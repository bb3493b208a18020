#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace spectrad::cpu {

/// Threads that share out a range of work. The caller is member 0, so a team of one has no thread.
class Team {
 public:
  /// Called with a member's number and a piece [first, end) of the range. It must not throw.
  using Job = std::function<void(int member, int first, int end)>;

  explicit Team(int size);
  ~Team() { dismiss(); }

  /// Returns when all of [0, count) is done. Members take pieces as they come free, so a core
  /// that is busy with a socket holds nobody up.
  template <class Work>
  void share(int count, int piece, const Work& work) {
    run(count, piece, Job(std::cref(work)));  // by reference, a Job does not allocate
  }

 private:
  void run(int count, int piece, const Job& job);
  void serve(int member);
  void take_pieces(int member);
  void dismiss();

  std::mutex mutex_;
  std::condition_variable begun_;
  std::condition_variable finished_;
  // Written under mutex_, and only while nobody is working.
  const Job* job_ = nullptr;
  int count_ = 0;
  int piece_ = 0;
  // Guarded by mutex_.
  int working_ = 0;
  bool dismissed_ = false;

  std::atomic<int> next_{0};
  std::vector<std::thread> threads_;
};

}  // namespace spectrad::cpu
