#pragma once

#include <chrono>
#include <csignal>

namespace spectrad::ctl {

/// Holds SIGINT and SIGTERM back while it lives, so that a command can end between two frames.
class Interrupt {
 public:
  /// How long a command should wait, at most, before it asks again.
  static constexpr std::chrono::milliseconds kPatience{100};

  Interrupt() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGINT);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt() { pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr); }

  bool came() {
    constexpr timespec kNoWait{};
    came_ = came_ || sigtimedwait(&signals_, nullptr, &kNoWait) > 0;
    return came_;
  }

 private:
  sigset_t signals_{};
  bool came_ = false;
};

}  // namespace spectrad::ctl
