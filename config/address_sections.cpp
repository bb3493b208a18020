#include <algorithm>

#include "config/sections.hpp"
#include "config/steps.hpp"

namespace spectrad::config {
namespace {

constexpr Names<Data, 2> kData{{{"magnitudes", Data::magnitudes}, {"spectra", Data::spectra}}};
constexpr Names<OnFull, 2> kOnFull{
    {{"drop_oldest", OnFull::drop_oldest}, {"block", OnFull::block}}};

Url read_url(const Setting& setting, const std::string& fallback) {
  const std::string text = setting.text(fallback, "an address such as " + fallback);
  Url url = setting.blame([&] { return parse_url(text); });
  if (!url.path.empty()) url.path = setting.anchor(url.path, prefix_of(url));
  if (url.has_socket_file()) setting.blame([&] { check_socket_path(url.path); });
  return url;
}

/// The simulator's faults are given as the steps that would correct them.
Optics read_optics(const Setting& section, int samples) {
  section.section({"resample", "dispersion"});
  Tuning correction;
  read_resample(section["resample"], samples, correction);
  const Curve& positions = correction.positions;
  if (std::adjacent_find(positions.begin(), positions.end(), std::greater_equal<>()) !=
      positions.end()) {
    section["resample"].refuse("the simulator needs positions that rise");
  }
  return {positions, read_dispersion(section["dispersion"], samples)};
}

SourceSettings read_source(const Setting& section, int samples) {
  section.section({"url", "framing", "connect", "stall_timeout", "receive_buffer", "offset", "loop",
                   "rate", "simulator"});
  SourceSettings source;
  source.url = read_url(section["url"], "tcp://127.0.0.1:5550");
  source.framing = section["framing"].choice(kFramings, source.framing);
  source.connect = section["connect"].flag(source.connect);
  source.stall_timeout = read_seconds(section["stall_timeout"], source.stall_timeout);
  source.receive_buffer =
      section["receive_buffer"].integer(source.receive_buffer, 1 << 16, (1 << 30) - 1);
  if (source.connect && (source.url.scheme == Scheme::udp || source.url.scheme == Scheme::shm)) {
    section["connect"].refuse("only tcp:// and unix: can dial out");
  }
  source.offset = section["offset"].large_integer(0, 0, std::int64_t{1} << 53);
  source.loop = section["loop"].flag(source.loop);
  source.rate = section["rate"].number(source.rate, 0, 1e9);
  if (source.rate != 0 && source.rate < 1e-6) section["rate"].expected("0, or 1e-6 and more");
  source.optics = read_optics(section["simulator"], samples);
  return source;
}

PublisherSettings read_publisher(const Setting& section, const SourceSettings& source) {
  section.section({"url", "framing", "data", "queue", "on_full", "stall_timeout", "every",
                   "max_clients", "overwrite"});
  PublisherSettings publisher;
  publisher.key = section.key();
  publisher.url = read_url(section["url"], "tcp://127.0.0.1:5551");
  if (!publisher.url.has_connections() && publisher.url.scheme != Scheme::file) {
    section["url"].expected("tcp://, unix:, shm: or file:");
  }
  const bool with_file = publisher.url.scheme == Scheme::file || source.url.scheme == Scheme::file;
  publisher.framing = section["framing"].choice(kFramings, publisher.framing);
  if (publisher.url.scheme == Scheme::shm && publisher.framing != Framing::native) {
    section["framing"].expected("native, which is all that shm: has");
  }
  publisher.data = section["data"].choice(kData, publisher.data);
  publisher.queue = section["queue"].integer(publisher.queue, 1, 1'000'000);
  publisher.on_full =
      section["on_full"].choice(kOnFull, with_file ? OnFull::block : OnFull::drop_oldest);
  publisher.stall_timeout = read_seconds(section["stall_timeout"], publisher.stall_timeout);
  publisher.every = section["every"].integer(publisher.every, 1, 1'000'000'000);
  publisher.max_clients = section["max_clients"].integer(publisher.max_clients, 1, 4096);
  publisher.overwrite = section["overwrite"].flag(publisher.overwrite);
  return publisher;
}

bool same_place(const Url& a, const Url& b) {
  if (a.path.empty()) return a.text == b.text;
  return std::filesystem::path(a.path).lexically_normal() ==
         std::filesystem::path(b.path).lexically_normal();
}

std::vector<PublisherSettings> read_publishers(const Setting& list, const SourceSettings& source) {
  std::vector<PublisherSettings> publishers;
  for (const Setting& entry : list.entries("a list of entries, each begun with '- url:'", 1)) {
    PublisherSettings publisher = read_publisher(entry, source);
    for (const PublisherSettings& earlier : publishers) {
      if (!same_place(earlier.url, publisher.url)) continue;
      if (publisher.url.scheme != Scheme::tcp || publisher.url.port != 0) {
        entry["url"].refuse(fmt::format("{} is also {}.url", publisher.url.text, earlier.key));
      }
      publisher.url.text += fmt::format("#{}", publishers.size());  // metrics need a label for each
    }
    publishers.push_back(publisher);
  }
  return publishers;
}

std::optional<Url> read_http(const Setting& setting) {
  const std::string address = setting.text("127.0.0.1:5552", "HOST:PORT or none");
  if (lower_case(address) == "none") return std::nullopt;
  Url url = setting.blame([&] { return parse_url("tcp://" + address); });
  url.text = address;
  return url;
}

std::optional<Url> read_control(const Setting& setting) {
  const std::string text = setting.text("none", "a socket's path or none");
  if (lower_case(text) == "none") return std::nullopt;
  Url url = setting.blame([&] { return parse_socket_path(text); });
  url.path = setting.anchor(url.path);
  setting.blame([&] { check_socket_path(url.path); });
  return url;
}

}  // namespace

void read_addresses(const Setting& root, Settings& settings) {
  settings.source = read_source(root["source"], settings.layout.frame.samples);
  settings.publishers = read_publishers(root["publish"], settings.source);
  settings.http = read_http(root["http"]);
  settings.control = read_control(root["control"]);
  for (const Setting& entry : root["allow"].entries("a list of networks, such as [10.0.0.0/8]")) {
    const std::string text = entry.text("", "a network, such as 10.0.0.0/8");
    settings.allow.push_back(entry.blame([&] { return Network::parse(text); }));
  }
}

}  // namespace spectrad::config
