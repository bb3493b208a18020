#pragma once

#include <sys/types.h>

#include <functional>

namespace spectrad::bench {

/// Runs `work` in a process of its own, which ends with this object at the latest.
class Child {
 public:
  /// `work` must not use CUDA, which does not survive a fork.
  explicit Child(const std::function<void()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t id() const { return id_; }
  bool ended();
  /// True once it has ended by an exception or a signal.
  bool failed() { return ended() && status_ != 0; }

 private:
  pid_t id_;
  bool ended_ = false;
  int status_ = 0;
};

}  // namespace spectrad::bench
