#include "tools/bench/daemon_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <fstream>
#include <iostream>
#include <thread>

#include "common/base/errors.hpp"
#include "common/base/small_file.hpp"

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

bool Child::wait() {
  ended_ = ended_ || ::waitpid(id_, &status_, 0) == id_;
  return ended_ && status_ == 0;
}

namespace {

namespace fs = std::filesystem;

void exec_daemon(const WorkFolder& folder, const FrameShape& frame, const Overrides& overrides) {
  std::vector<std::string> arguments;
  for (const std::string& setting :
       Overrides{fmt::format("frame={{lines: {}, samples: {}}}", frame.lines, frame.samples),
                 "http=none", "summary_interval=0", "source={url: 'shm:in', framing: native}",
                 "publish=[{url: 'shm:out', on_full: block, max_clients: 1}]"} +
           overrides) {
    arguments.push_back("--set=" + setting);
  }
  exec_program("spectrad", arguments, folder);
}

}  // namespace

void exec_program(const char* name, const std::vector<std::string>& arguments,
                  const WorkFolder& folder) {
  auto words = Overrides{fs::read_symlink("/proc/self/exe").replace_filename(name)} + arguments;
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  fs::current_path(folder.path);
  ::dup2(::open("log", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  ::execv(argv[0], argv.data());
  throw unavailable("cannot run {}: {}", words[0], errno_text());
}

WorkFolder::WorkFolder() {
  std::string pattern = fs::temp_directory_path() / "spectrad-bench-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr)
    throw unavailable("cannot make {}: {}", pattern, errno_text());
  path = fs::absolute(pattern);
  std::ofstream(path / "log").flush();
}

WorkFolder::~WorkFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

DaemonProcess::DaemonProcess(const FrameShape& frame, const Overrides& overrides)
    : child_([&] { exec_daemon(folder_, frame, overrides); }) {
  wait_for_log("info: ready");
}

Receiver DaemonProcess::connect() {
  return Receiver(wait_for_log("publish[0].url: listening on "));
}

double DaemonProcess::resident_mebibytes() const {
  double size = 0;
  double resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", child_.id())) >> size >> resident;
  return resident * static_cast<double>(::sysconf(_SC_PAGESIZE)) / (1 << 20);
}

Seconds DaemonProcess::cpu_time() const {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(child_.id(), &clock) != 0 || ::clock_gettime(clock, &time) != 0) {
    throw unavailable("cannot read the daemon's CPU time");
  }
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::string DaemonProcess::wait_for_log(const std::string& text) {
  for (const Deadline deadline = after(Seconds(60));;
       std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    const bool given_up = child_.ended() || Clock::now() > deadline;
    const std::string log = read_small_file(folder_.path / "log", 1 << 20);
    const std::size_t found = log.find(text);
    if (log.find('\n', found) != std::string::npos) {
      const std::size_t start = found + text.size();
      return log.substr(start, log.find_first_of(" \n", start) - start);
    }
    if (given_up) throw unavailable("the daemon did not come up:\n{}", log);
  }
}

}  // namespace spectrad::bench
