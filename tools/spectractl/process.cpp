#include <spdlog/spdlog.h>

#include <boost/algorithm/string/predicate.hpp>
#include <iostream>

#include "common/base/errors.hpp"
#include "common/transport/sequence.hpp"
#include "config/settings/draft.hpp"
#include "config/settings/named_files.hpp"
#include "offline/pictures/snapshot.hpp"
#include "tools/spectractl/batch.hpp"
#include "tools/spectractl/commands.hpp"
#include "tools/spectractl/flags.hpp"
#include "tools/spectractl/recording_flags.hpp"

namespace spectrad::ctl {
namespace {

/// Returns the settings with `input` as a source that plays once, and with no socket or publisher.
Settings settings_for_file(const SettingsOrigin& origin, const std::string& input) {
  config::Draft draft = config::Draft::of({origin.file, {}});
  // A socket's framing says nothing about a file.
  const std::string url = draft.document["source"]["url"].text;
  if (!url.empty() && !boost::istarts_with(url, "file:")) {
    draft = draft.with({"source.framing=", "source.timestamp="});
  }
  Arguments overrides = origin.overrides;
  overrides.insert(overrides.end(), {"publish=[]", "http=none", "control=none"});
  for (const char* key : {"url", "socket", "connect", "greeting", "interface", "datagram", "loop",
                          "rate", "simulator"}) {
    overrides.push_back(fmt::format("source.{}=", key));
  }
  draft = draft.with(overrides, origin.folder);
  // The name is not passed through YAML, where some of its letters would have a meaning.
  config::Node& node = *draft.document.find("source")->find("url");
  node.kind = config::Node::Kind::scalar;
  node.text = "file:" + input;
  return draft.read(config::KnownCurves());
}

/// The settings' source, which is a file or a pattern.
class SourceFile final : public BatchInput {
 public:
  explicit SourceFile(Settings settings)
      : settings_(std::make_shared<const Settings>(std::move(settings))),
        feed_(settings_->source.url.path, settings_->layout.frame, file_options_of(*settings_)) {}

  const FileFeed& feed() const { return feed_; }
  const Settings& settings() const override { return *settings_; }
  std::optional<std::uint64_t> total_frames() const override { return feed_.total_frames(); }

  std::optional<Frame> read(std::byte* payload, const Wakeup& stop) override {
    const std::optional<FrameHeader> stored = feed_.read(payload, stop);
    if (!stored) return std::nullopt;
    FrameHeader header;
    header.sequence = stored->sequence;
    header.source_ns = stored->source_ns;
    header.tag = stored->tag;
    header.generation = 1;
    header.wall_ns = wall_ns();
    header.stream_id = stream_id_ + stored->stream_id;
    return Frame{header, counter_.unwrap(header.sequence), settings_};
  }

 private:
  const std::shared_ptr<const Settings> settings_;
  const std::uint64_t stream_id_ = wall_ns();
  FileFeed feed_;
  SequenceUnwrapper counter_;
};

/// Draws the batch's only result, and returns how to read the picture.
std::string draw_result(Batch& batch, int output, const std::string& path,
                        const Overwrite& overwrite) {
  std::optional<Snapshot> picture;
  batch.run([&](const FrameHeader& header, const std::byte* payload,
                const BatchInput::Frame& frame) {
    if (picture) {
      throw bad_settings(
          "{} can show one result, and there are more. End the name in .tif or .npy for all, or "
          "take the first frames with --set source.frames=N",
          path);
    }
    picture = make_snapshot(header, payload, frame.settings->layout, output, frame.settings->axis);
  });
  write_file(path, overwrite, encode_png(picture.value().image));
  return picture->legend;
}

std::string count_of(std::uint64_t count, const char* noun, const Extents& extents) {
  return fmt::format("{} {}{} of {} x {}", count, noun, count == 1 ? "" : "s", extents.rows,
                     extents.columns);
}

}  // namespace

void process(const Arguments& arguments) {
  Arguments names;
  RecordingFlags file;
  std::string from = kDefaultOutput;
  SettingsOrigin origin;
  CommandLine line(
      "spectractl process IN OUT [options]\n\nTakes every frame of a file or a pattern through the "
      "pipeline, with no daemon.\nIN is .npy, .mat, .h5, .tif, .wav, SigMF or bare samples, and "
      "fills in what `frame` leaves out.\nOUT is .npy, .tif or .raw, or .png for a single result.");
  line.operands(names, 2).settings(origin);
  line.option("from", "NAME", from, "the output to save, if not the default one");
  file.add_format_flags(line);
  if (!line.parse(arguments)) return;
  if (names.size() < 2 || names[0].empty() || names[1].empty()) {
    throw bad_call("IN and OUT are needed, as in: spectractl process scan.mat volume.tif");
  }
  const Deadline started = Clock::now();
  file.output = expand_time(names[1]);
  const std::string& path = file.output;

  SourceFile input(settings_for_file(origin, names[0]));
  const Settings& settings = input.settings();
  log_warnings(settings);
  if (const auto& warning = input.feed().warning()) spdlog::warn("{}", *warning);
  const int output = find_output(settings.layout, from);
  const ValueType type = settings.layout.outputs[output].type;
  check_is_not_in_use(path, settings);
  std::optional<Recording::Options> recording;
  if (file.framing.empty() && boost::iends_with(path, ".png")) {
    check_can_create(path, file.overwriting());
  } else {
    recording = file.options();
    check_can_hold(*recording, type);
  }

  Batch batch(input, output);
  std::string values = type == ValueType::c64 ? "complex" : name_of(kOutputTypes, type);
  if (recording) {
    batch.record(*recording);
  } else {
    values = "(" + draw_result(batch, output, path, file.overwriting()) + ")";
  }
  warn_of_leftover(input.feed());
  const FrameShape& frame = settings.layout.frame;
  std::cerr << fmt::format(
      "read {} {} from {}; wrote {} {} to {} in {:.1f} s; engine: {}\n",
      count_of(batch.frames(), "frame", frame.extents()), name_of(kSampleFormats, frame.format),
      names[0], count_of(batch.results(), "result", settings.layout.result_extents(output)), values,
      path, Seconds(Clock::now() - started).count(), batch.engine());
}

}  // namespace spectrad::ctl
