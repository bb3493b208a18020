#include "tools/spectractl/flags.hpp"

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad::ctl {

void require_in_range(const char* flag, double value) {
  if (!(value == 0 || (value >= 1e-6 && value <= 1e9))) {
    throw bad_call("{}: expected 0 or a number from 1e-6 to 1e9, got {:g}", flag, value);
  }
}

Framing parse_framing(const char* flag, const std::string& word) {
  const auto framing = value_named(kFramings, word);
  if (!framing)
    throw bad_call("{}: expected one of {}, got {}", flag, list_of(kFramings), in_quotes(word));
  return *framing;
}

void Target::add_flags(CommandLine& line) {
  line.option("wait", "SECONDS", wait_seconds, "keep trying this long if the daemon is not up yet")
      .settings(origin);
}

std::chrono::milliseconds Target::wait() const {
  require_in_range("--wait", wait_seconds);
  return std::chrono::duration_cast<std::chrono::milliseconds>(Seconds(wait_seconds));
}

std::string address_of(const Url& url) {
  return url.has_socket_file() ? url.scheme.prefix + url.path : url.text;
}

void FileFlags::add_flags(CommandLine& line) {
  line.option("file-framing", "WORD", framing,
              "raw (the default), native or octproz, unless it is .npy")
      .option("offset", "BYTES", offset, "skip the start of the file");
}

FileFeed::Options FileFlags::options() const {
  if (offset < 0) throw bad_call("--offset: expected 0 or more, got {}", offset);
  return {parse_framing("--file-framing", framing), static_cast<std::uint64_t>(offset)};
}

std::string default_publisher(const Settings& settings, Data data) {
  for (const bool any_data : {false, true}) {
    for (const PublisherSettings& publisher : settings.publishers) {
      if (publisher.url.has_connections() && publisher.framing == Framing::native &&
          (any_data || publisher.data == data)) {
        return address_of(publisher.url);
      }
    }
  }
  throw bad_call("these settings have no socket publisher with native framing; give a URL");
}

}  // namespace spectrad::ctl
