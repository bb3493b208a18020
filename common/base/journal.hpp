// Writes log lines in the form that systemd's journal reads from standard error.
#pragma once

#include <spdlog/common.h>

#include <string_view>

namespace spectrad {

/// True if standard error is the journal itself, and not a file or a pipe that a service's child
/// was given.
bool logs_to_journal();

/// Writes each line of `text` behind its syslog priority. The journal adds the time.
void write_to_journal(spdlog::level::level_enum level, std::string_view text);

spdlog::sink_ptr make_journal_sink();

}  // namespace spectrad
