#include <algorithm>

#include "common/transport/octproz.hpp"
#include "config/settings/named_curves.hpp"
#include "config/settings/sections.hpp"
#include "config/settings/transport_keys.hpp"

namespace spectrad::config {
namespace {

constexpr Names<ZmqPattern, 2> kSourceSockets{
    {{"pull", ZmqPattern::push_pull}, {"sub", ZmqPattern::pub_sub}}};
constexpr Names<SceneKind, 3> kScenes{
    {{"oct", SceneKind::oct}, {"radio", SceneKind::radio}, {"radar", SceneKind::radar}}};

std::vector<Key> simulator_keys() {
  return {
      {"scene", one_of(kScenes), "oct", &Simulation::scene,
       "`oct` is a scanner's sample, `radio` a band with three transmitters, and `radar` the "
       "chirps of an FMCW radar that sees a wall and two moving targets."},
      {"resample",
       resample_step().keys[0].type,
       "none",
       {},
       "The spectrometer's nonlinearity, as the `pipeline.resample` that corrects it."},
      {"dispersion",
       dispersion_step().keys[0].type,
       "none",
       {},
       "The dispersion, as the `pipeline.dispersion` that corrects it."},
      {"motion", a_number(0, 64), "0", &Simulation::motion,
       "Each repeat after a place's first finds the sample deeper, at random, by up to so many "
       "bins of an FFT with no padding. `scan.register` corrects it."},
  };
}

/// The simulator's faults are given as the steps that would correct them.
Optics read_optics(const Setting& section, const FrameShape& frame) {
  const CurveFilesOnDisk files;
  Tuning correction;
  const LineSamples line = LineSamples::of(frame);
  const Setting resample = section["resample"];
  read_resample(resample, line, files, correction);
  if (resample.is_map() && resample["samples"].given()) {
    resample["samples"].refuse(
        "the simulator always makes frame.samples; this key belongs in pipeline.resample");
  }
  const Curve& positions = correction.positions;
  if (std::adjacent_find(positions.begin(), positions.end(), std::greater_equal<>()) !=
      positions.end()) {
    resample.refuse("the simulator needs positions that rise");
  }
  return {positions, read_dispersion(section["dispersion"], line, files)};
}

Simulation read_simulation(const Setting& section, const Layout& layout) {
  Simulation simulation;
  section.fill(simulation);
  simulation.optics = read_optics(section, layout.frame);
  for (const char* fault : {"resample", "dispersion"}) {
    if (simulation.scene == SceneKind::oct || !section[fault].is_map()) continue;
    section[fault].refuse(fmt::format("it needs {}: oct", section["scene"].key()));
  }
  if (simulation.motion > 0 && (simulation.scene != SceneKind::oct || layout.scan.repeats == 1)) {
    section["motion"].refuse(
        fmt::format("it needs {}: oct, and scan.repeats of 2 or more", section["scene"].key()));
  }
  return simulation;
}

void check_greeting(const Setting& setting, const SourceSettings& source) {
  constexpr std::size_t kMaxGreetingBytes = 4096;
  const std::string& greeting = source.greeting;
  if (greeting.size() > kMaxGreetingBytes) {
    setting.refuse(
        fmt::format("expected up to {} bytes, got {}", kMaxGreetingBytes, greeting.size()));
  }
  if (greeting.empty()) return;
  if (!source.connect) setting.refuse("it is sent after dialling, so it needs source.connect");
  if (source.url.is_zmq()) setting.refuse("it needs a source.url of tcp:// or unix:");
}

void read_udp_keys(const Setting& section, const FrameShape& frame, SourceSettings& source) {
  source.datagram = read_stream_format(section["datagram"], frame);
  // The simulator ignores both, so that it can stand in for any source.
  if (source.url.scheme.transport == Transport::simulator) return;

  const bool is_udp = source.url.scheme.transport == Transport::udp;
  const auto address = parse_ip_address(source.url.host);
  if (!source.interface.empty() && !(is_udp && address && address->is_multicast())) {
    section["interface"].refuse(
        "it needs a multicast group as source.url, such as udp://239.1.2.3:5550");
  }
  if (!source.datagram) return;
  if (!is_udp) section["datagram"].refuse("it needs a source.url of udp://");
  if (source.framing != Framing::raw) {
    section["datagram"].refuse("its frames are bare, so source.framing must be raw");
  }
}

}  // namespace

std::vector<Key> source_keys() {
  return {
      {"url",
       a_text("an address such as tcp://127.0.0.1:5550"),
       "tcp://127.0.0.1:5550",
       {},
       "`tcp://HOST:PORT`, `udp://HOST:PORT`, `unix:PATH`, `shm:PATH`, `file:PATH`, "
       "`zmq+tcp://HOST:PORT`, `zmq+ipc://PATH` or `\"sim:\"`, whose quotes YAML needs."},
      {"framing",
       one_of(kFramings),
       "raw",
       {},
       "`raw` is bare payloads, `native` has a header before each, and `octproz` has OCTproZ's. "
       "UDP and `shm:` always have their own, and a recording's side files give theirs."},
      {"timestamp", a_flag(), "false", {}, "`octproz`: its header has the time stamp."},
      {"socket",
       one_of(kSourceSockets),
       kNoDefault,
       {},
       "ZeroMQ only, where the default is `pull`."},
      {"connect", a_flag(), "false", &SourceSettings::connect,
       "TCP, Unix and ZeroMQ: dial out, and redial for ever, instead of listening."},
      {"greeting", a_text("text"), "", &SourceSettings::greeting,
       "With `connect`, on TCP and Unix: up to 4096 bytes that are sent once on each new "
       "connection. YAML reads `\\n` as a line end only between double quotes."},
      {"stall_timeout", a_time(), "3", &SourceSettings::stall_timeout,
       "TCP, Unix and raw ZeroMQ: how long a sender may be silent in the middle of a frame while "
       "another waits. With `datagram.counter`, whether another waits or not. 0 is for ever."},
      {"idle_timeout", a_time(), "0", &SourceSettings::idle_timeout,
       "TCP, Unix and `shm:`: how long a sender may be silent between frames while another waits "
       "for its turn. 0 is for ever."},
      {"receive_buffer", a_whole_number(1 << 16, (1 << 30) - 1), "33554432",
       &SourceSettings::receive_buffer,
       "UDP: bytes that Linux holds while the daemon is busy. If it grants less, the log gives the "
       "`sysctl` that lifts its limit."},
      {"interface", a_text("an interface's name or its IPv4 address"), "",
       &SourceSettings::interface, "UDP: where to join a multicast group."},
      {"datagram",
       the_word("none") | a_section(datagram_keys(), "a map such as {header: 8, counter: none}"),
       "none",
       {},
       "UDP: `none` is spectrad's own datagrams, and a map describes another maker's."},
      {"dataset",
       a_text("an array's name"),
       "",
       {},
       "Files: which array of a `.mat` or `.h5`. It may be empty if there is only one."},
      {"axes",
       the_word("auto") | a_list("a list such as [samples, lines, frames]", one_of(kAxisRoles)),
       "auto",
       {},
       "Files: what each axis of an array is, in the file's own order: `frames` (any number of "
       "them), `lines`, `channels`, `samples` or `iq`."},
      {"joined", a_flag(), "false", &SourceSettings::joined,
       "Files: a pattern's files are one run of bytes, so a frame may span them."},
      {"offset", a_whole_number(0), "0", &SourceSettings::offset,
       "Files: bytes to skip at the start of each, or once if they are `joined`."},
      {"frames", a_whole_number(0), "0", &SourceSettings::frames,
       "Files only: stop after so many frames in all, even with `loop`. 0 is no limit."},
      {"loop", a_flag(), "false", &SourceSettings::loop,
       "Files: start again at the end. Frames are then numbered as they are read, a native file's "
       "too. Under a `scan`, a native file keeps its own numbers, and each pass skips to the next "
       "whole volume, or to the next place if a raw file holds no whole volume."},
      {"rate", a_number(0, 1e9), "0", &SourceSettings::rate,
       "Files and the simulator: frames a second. 0 is as fast as the pipeline takes them."},
      {"simulator", a_section(simulator_keys()), kNoDefault, {}, "What `sim:` shows."},
  };
}

SourceSettings read_source(const Setting& section, const Layout& layout) {
  const FrameShape& frame = layout.frame;
  SourceSettings source;
  section.fill(source);
  source.url = read_url(section["url"]);
  section["dataset"].text();  // The settings in effect show both defaults.
  section["axes"].word();
  source.array = read_array_choice(section);
  source.framing = read_framing(section, source.url, frame.extents());
  if (is_octproz(source.framing) && source.url.scheme.can(Scheme::kConnections) &&
      traits_of(frame.format).number == FormatTraits::kFloat) {
    section["framing"].refuse(
        "OCTproZ's 32-bit samples are unsigned integers, so frame.format is u32le, and no float");
  }
  read_pattern(section["socket"], source.url, "pull", source.pattern);
  // A file and the simulator ignore `connect`, so that they can stand in for any source.
  const bool has_peer = source.url.has_host() || source.url.has_socket_file();
  if (source.connect && has_peer && !source.url.scheme.can(Scheme::kDial)) {
    section["connect"].refuse("only tcp://, unix: and ZeroMQ can dial out");
  }
  check_greeting(section["greeting"], source);
  read_udp_keys(section, frame, source);
  if (source.frames != 0 && !source.url.is_file()) {
    section["frames"].refuse("this stops a file after so many frames, but source.url is not file:");
  }
  if (source.rate != 0 && source.rate < 1e-6) section["rate"].expected("0, or 1e-6 and more");
  source.simulation = read_simulation(section["simulator"], layout);
  return source;
}

}  // namespace spectrad::config
