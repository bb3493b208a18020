// Where pipeline.code may come from. Code can read and write all that the GPU can, so it never
// comes from a socket, a state file or a recording.
#pragma once

#include "config/settings/draft.hpp"

namespace spectrad::config {

/// Whether this key's value would say which code runs.
bool holds_code(const std::string& key);

/// Throws a Refusal if these overrides, which come from a socket or a state file, name code or a
/// parameter that the `written` settings lack.
void check_brings_no_code(const Draft& written, const std::vector<std::string>& overrides);

/// Throws a Refusal if the document `next` has a parameter that `running` lacks, or has as the
/// other kind.
void check_adds_no_parameter(const Node& running, const Node& next, const char* advice);

/// Takes the code out of a recording's settings, and leaves its parameters.
void leave_out_code(Node& recorded);

/// Throws an Error if the `recorded` settings had code, and the overrides that made `now` of them
/// neither name any nor switch it off.
void check_code_is_named(const Node& recorded, const Node& now, const std::string& origin);

}  // namespace spectrad::config
