#include "tools/bench/child.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "common/base/errors.hpp"

namespace spectrad::bench {

Child::Child(const std::function<void()>& work) : id_(::fork()) {
  if (id_ < 0) throw unavailable("cannot start a process: {}", errno_text());
  if (id_ > 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    work();
  } catch (const std::exception& error) {
    std::cerr << "a benchmark's process failed: " << error.what() << '\n';
    ::_exit(1);
  }
  ::_exit(0);
}

Child::~Child() {
  if (ended_) return;
  ::kill(id_, SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

bool Child::ended() {
  ended_ = ended_ || ::waitpid(id_, &status_, WNOHANG) != 0;
  return ended_;
}

}  // namespace spectrad::bench
