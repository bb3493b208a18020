#include <algorithm>

#include "common/base/build.hpp"
#include "common/wire/octproz.hpp"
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
  if (url.is_zmq() && !SPECTRAD_HAS_ZMQ) {
    setting.refuse(
        "this build has no ZeroMQ; install libzmq3-dev, and build with -DSPECTRAD_ZMQ=ON");
  }
  if (url.scheme == Scheme::zmq_ipc && url.path.front() == '@') {
    setting.refuse("an abstract socket has no mode to guard it; give a path");
  }
  if (!url.path.empty()) url.path = setting.anchor(url.path, prefix_of(url));
  if (url.has_socket_file()) setting.blame([&] { check_socket_path(url.path); });
  return url;
}

/// `framing` and `timestamp`, for frames of this size at this URL.
Framing read_framing(const Setting& section, Framing fallback, const Url& url,
                     const Extents& extents) {
  const Setting setting = section["framing"];
  const Framing framing = setting.choice(kFramings, fallback);
  const bool stamped = section["timestamp"].flag(false);
  if (framing != Framing::octproz) {
    if (stamped) section["timestamp"].refuse("only octproz framing has this choice");
    return framing;
  }
  if (url.is_zmq() || url.scheme == Scheme::udp || url.scheme == Scheme::shm) {
    setting.refuse("octproz goes with tcp://, unix: and file: alone");
  }
  setting.blame([&] { check_octproz_fits(extents); });
  return stamped ? Framing::octproz_stamped : framing;
}

/// Left unset in the document for any other transport.
ZmqPattern read_pattern(const Setting& setting, const Url& url, const Names<ZmqPattern, 2>& names) {
  if (url.is_zmq()) return setting.choice(names, names.front().value);
  if (setting.given()) setting.refuse("only zmq+tcp:// and zmq+ipc:// have a choice of socket");
  return names.front().value;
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

SourceSettings read_source(const Setting& section, const FrameShape& frame) {
  section.section({"url", "framing", "timestamp", "socket", "connect", "stall_timeout",
                   "receive_buffer", "offset", "loop", "rate", "simulator"});
  SourceSettings source;
  source.url = read_url(section["url"], "tcp://127.0.0.1:5550");
  source.framing = read_framing(section, source.framing, source.url, frame.extents());
  source.pattern = read_pattern(section["socket"], source.url,
                                {{{"pull", ZmqPattern::push_pull}, {"sub", ZmqPattern::pub_sub}}});
  source.connect = section["connect"].flag(source.connect);
  source.stall_timeout = read_seconds(section["stall_timeout"], source.stall_timeout);
  source.receive_buffer =
      section["receive_buffer"].integer(source.receive_buffer, 1 << 16, (1 << 30) - 1);
  if (source.connect && (source.url.scheme == Scheme::udp || source.url.scheme == Scheme::shm)) {
    section["connect"].refuse("only tcp://, unix: and ZeroMQ can dial out");
  }
  source.offset = section["offset"].large_integer(0, 0, std::int64_t{1} << 53);
  source.loop = section["loop"].flag(source.loop);
  source.rate = section["rate"].number(source.rate, 0, 1e9);
  if (source.rate != 0 && source.rate < 1e-6) section["rate"].expected("0, or 1e-6 and more");
  source.optics = read_optics(section["simulator"], frame.samples);
  return source;
}

void read_client_rules(const Setting& section, PublisherSettings& publisher) {
  publisher.on_full = section["on_full"].choice(kOnFull, publisher.on_full);
  publisher.stall_timeout = read_seconds(section["stall_timeout"], publisher.stall_timeout);
  publisher.max_clients = section["max_clients"].integer(publisher.max_clients, 1, 4096);
  if (publisher.connect) section["connect"].refuse("only a ZeroMQ publisher can dial out");
}

/// ZeroMQ keeps its peers to itself, and has its own rules for them.
void read_zmq_rules(const Setting& section, PublisherSettings& publisher) {
  for (const char* key : {"stall_timeout", "max_clients"}) {
    if (section[key].given()) section[key].refuse("ZeroMQ cannot honour this; leave it out");
  }
  const Setting on_full = section["on_full"];
  if (publisher.pattern == ZmqPattern::push_pull) {
    publisher.on_full = on_full.choice(kOnFull, OnFull::block);
    if (publisher.on_full != OnFull::block)
      on_full.refuse("a PUSH socket always blocks; socket: pub drops");
  } else if (on_full.given()) {
    on_full.refuse(
        "a PUB socket always drops the newest frame; leave this out, or use socket: push to block");
  }
}

PublisherSettings read_publisher(const Setting& section, const Settings& settings) {
  section.section({"url", "framing", "timestamp", "socket", "connect", "data", "queue", "on_full",
                   "stall_timeout", "every", "max_clients", "overwrite"});
  PublisherSettings publisher;
  publisher.key = section.key();
  const Url& url = publisher.url = read_url(section["url"], "tcp://127.0.0.1:5551");
  if (url.scheme == Scheme::udp || url.scheme == Scheme::simulator) {
    section["url"].expected("tcp://, unix:, shm:, file:, zmq+tcp:// or zmq+ipc://");
  }
  publisher.data = section["data"].choice(kData, publisher.data);
  publisher.framing =
      read_framing(section, publisher.framing, url, settings.extents_of(publisher.data));
  if (url.scheme == Scheme::shm && publisher.framing != Framing::native) {
    section["framing"].expected("native, which is all that shm: has");
  }
  const SampleFormat format = settings.layout.frame.format;
  if (is_octproz(publisher.framing) && publisher.data == Data::spectra &&
      (format == SampleFormat::u16be || format == SampleFormat::i16be)) {
    section["framing"].refuse("an octproz payload is little-endian, and frame.format is not");
  }
  publisher.pattern = read_pattern(
      section["socket"], url, {{{"pub", ZmqPattern::pub_sub}, {"push", ZmqPattern::push_pull}}});
  publisher.connect = section["connect"].flag(publisher.connect);
  publisher.queue = section["queue"].integer(publisher.queue, 1, 1'000'000);
  publisher.every = section["every"].integer(publisher.every, 1, 1'000'000'000);
  publisher.overwrite = section["overwrite"].flag(publisher.overwrite);
  if (url.scheme == Scheme::file || settings.source.url.scheme == Scheme::file) {
    publisher.on_full = OnFull::block;
  }
  url.is_zmq() ? read_zmq_rules(section, publisher) : read_client_rules(section, publisher);
  return publisher;
}

bool same_place(const Url& a, const Url& b) {
  if (a.path.empty()) return a.text == b.text;
  return std::filesystem::path(a.path).lexically_normal() ==
         std::filesystem::path(b.path).lexically_normal();
}

std::vector<PublisherSettings> read_publishers(const Setting& list, const Settings& settings) {
  std::vector<PublisherSettings> publishers;
  for (const Setting& entry : list.entries("a list of entries, each begun with '- url:'", 1)) {
    PublisherSettings publisher = read_publisher(entry, settings);
    for (const PublisherSettings& earlier : publishers) {
      if (!same_place(earlier.url, publisher.url)) continue;
      if (!publisher.url.path.empty() || publisher.url.port != 0) {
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
  settings.source = read_source(root["source"], settings.layout.frame);
  settings.publishers = read_publishers(root["publish"], settings);
  settings.http = read_http(root["http"]);
  for (const Setting& entry : root["http_hosts"].entries("a list of host names")) {
    settings.http_hosts.push_back(lower_case(entry.text("", "a host's name")));
    if (settings.http_hosts.back().find_first_of(":/ ") != std::string::npos ||
        settings.http_hosts.back().empty()) {
      entry.expected("a host's name, with no scheme and no port");
    }
  }
  settings.control = read_control(root["control"]);
  for (const Setting& entry : root["allow"].entries("a list of networks, such as [10.0.0.0/8]")) {
    const std::string text = entry.text("", "a network, such as 10.0.0.0/8");
    settings.allow.push_back(entry.blame([&] { return Network::parse(text); }));
  }
}

}  // namespace spectrad::config
