#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>

#include "common/base/errors.hpp"
#include "common/base/small_file.hpp"
#include "common/transport/sequence.hpp"
#include "config/settings/changes.hpp"
#include "config/settings/command_line.hpp"
#include "config/settings/named_files.hpp"
#include "config/settings/pools.hpp"
#include "config/settings/recorded_settings.hpp"
#include "offline/files/recording/side_files.hpp"
#include "offline/files/recording/side_reader.hpp"
#include "offline/files/recording_format.hpp"
#include "offline/files/spectra_file.hpp"
#include "tools/spectractl/batch.hpp"
#include "tools/spectractl/commands.hpp"
#include "tools/spectractl/flags.hpp"
#include "tools/spectractl/recording_flags.hpp"

namespace spectrad::ctl {
namespace {

template <class Action>
auto naming_file(const std::string& path, Action action) try {
  return action();
} catch (const Error& error) {
  throw bad_settings("{}: {}", path, error.what());
}

SideJson read_replayable(const std::string& path) {
  if (!InputFile(path).size()) throw bad_settings("{} is a pipe or a device", path);
  const char* const instead = "To process it with settings of your own, make it the source.url";
  for (const std::string& side_file : {side_json_of(path), side_csv_of(path)}) {
    if (std::error_code missing; !std::filesystem::is_regular_file(side_file, missing)) {
      throw bad_settings("{} has no side file {}. {}", path, side_file, instead);
    }
  }
  const std::string text = read_small_file(side_json_of(path), kMaxSideJsonBytes);
  SideJson side = naming_file(side_json_of(path), [&] { return parse_side_json(text); });
  if (!side.holds_spectra) {
    throw bad_settings("{} holds results; only a recording with data: spectra can be replayed",
                       path);
  }
  if (side.settings.empty()) {
    throw bad_settings(
        "{} has no settings: it got no frame, or a client recorded it, which cannot know them. {}",
        path, instead);
  }
  return side;
}

/// A daemon's recording of spectra, with the row and the settings of each frame.
class RecordedSpectra final : public BatchInput {
 public:
  /// The overrides apply to every generation. Throws an Error unless all of them can be replayed.
  RecordedSpectra(std::string path, Arguments overrides);

  const Settings& settings() const override { return *settings_; }
  std::optional<std::uint64_t> total_frames() const override { return file_.whole_frames(); }
  std::optional<Frame> read(std::byte* payload, const Wakeup& stop) override;

 private:
  std::shared_ptr<const Settings> settings_of(std::uint32_t generation) const;

  std::string path_;
  Arguments overrides_;
  SideJson side_;
  std::uint32_t generation_;
  std::shared_ptr<const Settings> settings_;
  SpectraFile file_;
  std::ifstream csv_;
  SideTable table_;
  std::uint64_t stream_id_ = 0;
  SequenceUnwrapper counter_;
};

RecordedSpectra::RecordedSpectra(std::string path, Arguments overrides)
    : path_(std::move(path)),
      overrides_(std::move(overrides)),
      side_(read_replayable(path_)),
      generation_(side_.settings.begin()->first),
      settings_(settings_of(generation_)),
      file_(path_, settings_->layout.frame, side_.framing, 0),
      csv_(side_csv_of(path_)),
      table_(naming_file(side_csv_of(path_), [&] { return SideTable(csv_); })) {
  if (file_.whole_frames() == 0) throw bad_settings("{}", file_.explain_size("", true));
  for (const auto& entry : side_.settings) {
    const auto other = settings_of(entry.first);
    naming_file(side_json_of(path_), [&] { config::check_live_change(*settings_, *other); });
  }
}

std::shared_ptr<const Settings> RecordedSpectra::settings_of(std::uint32_t generation) const {
  const auto found = side_.settings.find(generation);
  if (found == side_.settings.end()) {
    throw bad_settings("{} lacks the settings of generation {}", side_json_of(path_), generation);
  }
  return std::make_shared<const Settings>(config::from_recorded(
      found->second.json(), fmt::format("{}, generation {}", side_json_of(path_), generation),
      overrides_));
}

std::optional<BatchInput::Frame> RecordedSpectra::read(std::byte* payload, const Wakeup& stop) {
  const std::optional<FrameHeader> header = file_.read(payload, stop);
  if (!header) return std::nullopt;
  const std::string csv = side_csv_of(path_);
  const std::uint64_t index = file_.frames_read() - 1;
  const auto row = naming_file(csv, [&] { return table_.next(); });
  if (!row)
    throw bad_settings("{} has rows for only {} of {} frames", csv, index, file_.whole_frames());
  if (file_.is_native() &&
      (header->sequence != row->header.sequence || header->wall_ns != row->header.wall_ns)) {
    throw bad_settings("{} is not of this recording: its row for frame {} differs", csv, index);
  }
  if (row->header.generation != generation_) {
    generation_ = row->header.generation;
    settings_ = settings_of(generation_);
  }
  // The table may hold the sender's own numbers, which wrap. Other numbers pass unchanged.
  if (std::exchange(stream_id_, row->header.stream_id) != row->header.stream_id) counter_ = {};
  return Frame{row->header, counter_.unwrap(row->number), settings_};
}

void check_is_apart(const std::string& output, const std::string& input, const Settings& settings) {
  FilesInUse files;
  files.add_recordings(input, "the recording itself");
  try {
    check_is_not_in_use(output, settings, files);
  } catch (const Error& error) {
    throw bad_call("--output: {}", error.what());
  }
}

}  // namespace

void replay(const Arguments& arguments) {
  Arguments names;
  RecordingFlags file;
  std::string from = kDefaultOutput;
  Arguments overrides;
  CommandLine line(
      "spectractl replay RECORDING --output FILE [options]\n\n"
      "Processes a daemon's recording of spectra again, with the settings in its side files.");
  file.add_flags(line.operands(names, 1));
  line.option("from", "NAME", from, "the output to save, if not the default one")
      .option("set,s", "KEY=VALUE", overrides, "override a setting in every generation");
  if (!line.parse(arguments)) return;
  if (names.empty()) throw bad_call("a RECORDING is needed");
  const Recording::Options options = file.options();

  RecordedSpectra input(names.front(), overrides);
  log_warnings(input.settings());
  check_is_apart(options.path, names.front(), input.settings());
  const int output = find_output(input.settings().layout, from);
  check_can_hold(options, input.settings().layout.outputs[output].type);
  // The daemon's other outputs are computed too, because they decide how the last bit is rounded.
  Batch batch(input, output, always_computed(input.settings()));
  batch.record(options);
  std::cerr << fmt::format("replayed {} frames to {} results in {}; engine: {}\n", batch.frames(),
                           batch.results(), options.path, batch.engine());
}

}  // namespace spectrad::ctl
