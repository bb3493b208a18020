#pragma once

#include <spdlog/common.h>

#include <optional>
#include <string>
#include <vector>

#include "common/base/clock.hpp"
#include "common/transport/datagram.hpp"
#include "common/transport/network.hpp"
#include "common/transport/url.hpp"
#include "config/settings/document.hpp"
#include "offline/files/arrays/array_axes.hpp"
#include "offline/files/axis.hpp"
#include "offline/files/recording_format.hpp"
#include "offline/simulator/scene.hpp"
#include "pipeline/engine.hpp"

namespace spectrad {

/// ZeroMQ's PUSH and PULL, or its PUB and SUB.
enum class ZmqPattern { push_pull, pub_sub };

// The rows in the table of settings give these members their defaults, and say what each means.

struct SourceSettings {
  Url url;
  Framing framing = Framing::raw;
  bool connect = false;
  ZmqPattern pattern = ZmqPattern::push_pull;
  Seconds stall_timeout{};  ///< 0 is never.
  Seconds idle_timeout{};   ///< 0 is never.
  int receive_buffer = 0;
  std::string greeting;
  std::string interface;                 ///< Empty lets Linux's routes choose.
  std::optional<StreamFormat> datagram;  ///< Empty for spectrad's own datagrams.
  ArrayChoice array;
  bool joined = false;
  std::uint64_t offset = 0;
  std::uint64_t frames = 0;  ///< 0 is all.
  bool loop = false;
  double rate = 0;
  Simulation simulation;
};

enum class Data { magnitudes, spectra };
enum class OnFull { drop_oldest, block };

/// When a file publisher records, and how it treats its disk.
struct RecordingRules {
  bool on_command = false;
  int before = 0;
  std::uint64_t rotate = 0;  ///< 0 is never.
  std::uint64_t keep_free = 0;
  bool optional = false;
};

/// When a frame counts as slow. With neither member set, none does.
struct SlowFrameRule {
  bool automatic = true;
  std::optional<Seconds> limit{};
};

struct PublisherSettings {
  std::string key;  ///< "publish[0]"
  std::string name;
  Url url;
  Framing framing = Framing::native;
  bool connect = false;
  ZmqPattern pattern = ZmqPattern::pub_sub;
  Data data = Data::magnitudes;
  int output = 0;  ///< Its index in the layout, unless the data are spectra.
  int queue = 0;
  OnFull on_full = OnFull::drop_oldest;
  Seconds stall_timeout{};  ///< 0 is never.
  int every = 0;
  int max_clients = 0;
  RecordingFormat format;  ///< Of a file.
  bool overwrite = false;
  bool side_files = false;
  RecordingRules recording;
};

/// A file that the settings name.
struct NamedFile {
  std::string key;   ///< "pipeline.window.file", or "--config" for the settings file itself.
  std::string path;  ///< An absolute path, or for a background's recording also a pattern.
};

/// All that a pipeline needs, whether it runs in the daemon or in another program.
struct PipelineSettings {
  Layout layout;
  bool lines_given = false;  ///< Whether frame.lines was written, and is no default or a file's.
  Tuning tuning;
  Axis axis;
  EngineOptions engine;
  int slots = 8;
};

/// Valid settings of a daemon. docs/reference.md explains each.
struct Settings : PipelineSettings {
  Extents extents_of(const PublisherSettings& publisher) const {
    return publisher.data == Data::spectra ? layout.frame.extents()
                                           : layout.result_extents(publisher.output);
  }

  SourceSettings source;
  std::vector<PublisherSettings> publishers;
  std::optional<Url> http;
  std::vector<std::string> http_hosts;  ///< In lower case.
  std::optional<Url> control;
  std::string state;           ///< A path, or empty for none.
  std::vector<Network> allow;  ///< Empty for all.
  std::vector<int> cpus;       ///< Empty for all.
  int priority = 0;
  spdlog::level::level_enum log = spdlog::level::info;
  Seconds summary_interval{};  ///< 0 is never.
  Seconds flush_timeout{};
  SlowFrameRule slow_frame;

  /// The settings file, and the files of the curves and the background.
  std::vector<NamedFile> input_files;
  config::Node document;              ///< All of the above as text, defaults included.
  std::vector<std::string> warnings;  ///< About what is valid, but probably a mistake.
};

/// A file of spectra, or a pattern of them.
struct SpectraPath {
  std::string pattern;
  std::uint64_t offset = 0;
  std::optional<Framing> framing{};  ///< Empty is that of the side files, or else raw.
};

/// Where settings come from.
struct SettingsOrigin {
  std::string file;  ///< Empty for none.
  std::vector<std::string> overrides;
  /// What a command reads in place of the source. The file gives what `frame` leaves out.
  std::optional<SpectraPath> spectra{};
  /// Where relative paths in the overrides start. Empty is the settings file's folder.
  std::string folder{};
};

/// Throws an Error that names the key, where it was written and what is accepted.
Settings load_settings(const SettingsOrigin& origin);

/// Reads settings from text, as load_settings() does. Relative paths start from the current folder.
Settings parse_settings(const std::string& yaml);

/// Reads all but the `tuning`. A client needs none of the curve files, and may be the very command
/// that writes one.
Settings load_client_settings(const SettingsOrigin& origin);

void log_warnings(const Settings& settings);

}  // namespace spectrad
