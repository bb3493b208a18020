#include "common/base/text.hpp"

#include <spdlog/fmt/fmt.h>

#include <boost/lexical_cast/try_lexical_convert.hpp>

namespace spectrad {

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.1f} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} TiB", size);
}

std::string format_duration(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.0f} us", seconds * 1e6);
  if (seconds < 1) return fmt::format("{:.2f} ms", seconds * 1e3);
  return fmt::format("{:.2f} s", seconds);
}

std::string in_quotes(std::string_view bytes) {
  constexpr std::size_t kMaxBytes = 60;
  std::string text = "'";
  for (const char byte : bytes.substr(0, kMaxBytes)) {
    const bool printable = byte >= ' ' && byte <= '~';
    text += printable ? std::string(1, byte) : fmt::format("\\x{:02x}", byte & 0xff);
  }
  return text + (bytes.size() > kMaxBytes ? "...'" : "'");
}

std::optional<double> parse_number(const std::string& text) {
  double number = 0;
  if (!boost::conversion::try_lexical_convert(text, number)) return std::nullopt;
  return number;
}

}  // namespace spectrad
