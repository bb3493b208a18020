#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spectrad {

/// "7.8 MiB"
std::string format_bytes(std::uint64_t bytes);

/// "1.25 ms"
std::string format_duration(double seconds);

/// Someone else's bytes, quoted and cut short, safe to put in a message.
std::string in_quotes(std::string_view bytes);

/// The whole of `text` as a decimal number, which may be NaN or infinite.
std::optional<double> parse_number(const std::string& text);

}  // namespace spectrad
