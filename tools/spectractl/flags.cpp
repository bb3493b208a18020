#include "tools/spectractl/flags.hpp"

#include <spdlog/spdlog.h>
#include <tuple>
#include "pipeline/result_headers.hpp"

#include <set>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "spectrad/control.hpp"

namespace spectrad::ctl {
namespace {

bool can_receive_from(const PublisherSettings& publisher) {
  return publisher.url.has_connections() && publisher.framing == Framing::native;
}

std::string publisher_of_output(const Settings& settings, const std::string& name) {
  std::set<std::string> others;
  for (const PublisherSettings& publisher : settings.publishers) {
    if (!can_receive_from(publisher) || publisher.data == Data::spectra) continue;
    const std::string& published = settings.layout.outputs[publisher.output].name;
    if (published == name) return address_of(publisher.url);
    others.insert(published);
  }
  throw bad_call("these settings have no socket publisher with native framing for the output {}{}",
                 in_quotes(name),
                 others.empty() ? "" : fmt::format(", only for {}", fmt::join(others, ", ")));
}

}  // namespace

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

Settings Target::settings_in_effect() const {
  Settings written = load_client_settings(origin);
  if (!written.control) return written;
  SettingsOrigin live = origin;
  try {
    // Only a daemon with a state can start on other settings, and so is worth waiting for.
    const Control control(address_of(*written.control),
                          written.state.empty() ? std::chrono::milliseconds(0) : wait(),
                          std::chrono::seconds(2));
    const Answer status = control.status();
    for (std::size_t i = 0; i < status.size("/set"); ++i) {
      live.overrides.push_back(status.text(fmt::format("/set/{}", i)));
    }
    // The command's own values come last, so that they win.
    live.overrides.insert(live.overrides.end(), origin.overrides.begin(), origin.overrides.end());
    return load_client_settings(live);
  } catch (const Error&) {
    return written;  // The daemon may be on another machine.
  }
}

std::string address_of(const Url& url) {
  return url.has_socket_file() ? url.scheme.prefix + url.path : url.text;
}

void add_files_of_daemon(FilesInUse& files, const Settings& settings) {
  const auto add = [&](const Url& url, const std::string& use) {
    // A name such as /dev/stdout means another file to the daemon than to this command.
    if (!url.is_file() || url.path.rfind("/dev/std", 0) == 0) return;
    try {
      files.add_recordings(url.path, use);
    } catch (const Error&) {  // The name has a wildcard, and matches nothing on this machine.
      files.add(url.path, use);
    }
  };
  add(settings.source.url, "the source's own file");
  for (const PublisherSettings& publisher : settings.publishers) {
    add(publisher.url, "the recording of " + publisher.key + ".url");
  }
  if (!settings.state.empty()) files.add(settings.state, "the file of state");
}

void check_is_not_in_use(const std::string& path, const Settings& settings, FilesInUse files) {
  files.add_inputs_of(settings);
  add_files_of_daemon(files, settings);
  files.check_can_record(path);
}

void warn_of_leftover(const FileFeed& feed) {
  if (feed.warning() || feed.leftover_bytes() == 0) return;
  spdlog::warn("{} bytes are left over after the last whole frame", feed.leftover_bytes());
}

void FileFlags::add_flags(CommandLine& line) {
  line.option("file-framing", "WORD", framing,
              "raw, native or octproz, if neither its name nor side files say")
      .option("offset", "BYTES", offset, "skip the start of the file");
}

SpectraPath FileFlags::applied_to(std::string pattern) const {
  if (offset < 0) throw bad_call("--offset: expected 0 or more, got {}", offset);
  SpectraPath spectra{std::move(pattern), static_cast<std::uint64_t>(offset)};
  if (!framing.empty()) spectra.framing = parse_framing("--file-framing", framing);
  return spectra;
}

void PublisherChoice::add_flags(CommandLine& line) {
  line.operands(url, 1).option("from", "NAME", output,
                               "take the settings' publisher of this output, such as default");
}

std::string PublisherChoice::address(const Settings& settings, Data data) const {
  if (!output.empty()) {
    if (!url.empty()) throw bad_call("give a URL or an output's name, not both");
    if (data == Data::spectra) throw bad_call("give --spectra or an output's name, not both");
    return publisher_of_output(settings, output);
  }
  if (!url.empty()) return url.front();
  for (const bool any_data : {false, true}) {
    for (const PublisherSettings& publisher : settings.publishers) {
      if (can_receive_from(publisher) && (any_data || publisher.data == data)) {
        return address_of(publisher.url);
      }
    }
  }
  throw bad_call("these settings have no socket publisher with native framing; give a URL");
}

const PublisherSettings* PublisherChoice::sender_of(const FrameHeader& header,
                                                    const Settings& settings) const {
  const auto shape_of = [](const FrameHeader& result) {
    return std::tuple(result.rows, result.columns, result.type, result.value_kind, result.first_bin,
                      result.fft_size, result.flags, result.repeats() > 0);
  };
  // A URL may spell a publisher's address in another way, so the shape decides if none has it.
  const std::string chosen = address(settings);
  const PublisherSettings* found = nullptr;
  for (const PublisherSettings& publisher : settings.publishers) {
    FrameHeader expected;
    describe_shape(settings.layout, publisher.output, expected);
    if (publisher.data == Data::spectra || shape_of(expected) != shape_of(header)) continue;
    if (!found || address_of(publisher.url) == chosen) found = &publisher;
  }
  return found;
}

}  // namespace spectrad::ctl
