#include "common/base/journal.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/sinks/base_sink.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace spectrad {
namespace {

int priority_of(spdlog::level::level_enum level) {
  switch (level) {
    case spdlog::level::critical: return LOG_CRIT;
    case spdlog::level::err: return LOG_ERR;
    case spdlog::level::warn: return LOG_WARNING;
    case spdlog::level::info: return LOG_INFO;
    default: return LOG_DEBUG;
  }
}

class JournalSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    write_to_journal(message.level, {message.payload.data(), message.payload.size()});
  }
  void flush_() override {}
};

}  // namespace

bool logs_to_journal() {
  const char* const journal = std::getenv("JOURNAL_STREAM");
  struct stat status {};
  return journal != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         journal == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

void write_to_journal(spdlog::level::level_enum level, std::string_view text) {
  const std::string prefix = fmt::format("<{}>", priority_of(level));
  std::string lines = prefix;
  for (const char letter : text) {
    lines += letter;
    if (letter == '\n') lines += prefix;
  }
  lines += '\n';
  std::fwrite(lines.data(), 1, lines.size(), stderr);
}

spdlog::sink_ptr make_journal_sink() {
  return std::make_shared<JournalSink>();
}

}  // namespace spectrad
