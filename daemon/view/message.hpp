#pragma once

#include <string>

#include "pipeline/imaging/preview.hpp"

namespace spectrad {

/// Encodes an output's result for the page: one line of JSON, followed by its preview's bytes.
std::string to_view_message(const OutputShape& output, const FrameHeader& header,
                            const std::byte* payload, const RawLine& raw);

}  // namespace spectrad
