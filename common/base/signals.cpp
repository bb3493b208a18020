#include "common/base/signals.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "common/base/errors.hpp"

namespace spectrad {

Signals::Signals(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  fd_ = Descriptor(::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!fd_) throw unavailable("cannot watch for signals: {}", errno_text());
}

std::optional<int> Signals::take() const {
  signalfd_siginfo signal{};
  if (::read(fd(), &signal, sizeof signal) <= 0) return std::nullopt;
  return static_cast<int>(signal.ssi_signo);
}

}  // namespace spectrad
