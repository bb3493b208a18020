// The background is subtracted from each line: a fixed curve, or a mean of the line or the frame.
#include "pipeline/steps/background.hpp"
#include "pipeline/steps/step.hpp"

namespace spectrad {

double background_at(const Curve& curve, int samples, int components, int channel, int value) {
  if (curve.size() != static_cast<std::size_t>(samples)) {
    return curve.at(std::size_t{1} * channel * samples * components + value);
  }
  return value % components == 0 ? curve[value / components] : 0;
}

}  // namespace spectrad

namespace spectrad::config {
namespace {

constexpr const char* kBackgroundForms = "{file: F}, {recording: PATH} or {lines: [first, end]}";

constexpr Names<Background, 3> kBackgroundWords{{{"none", Background::none},
                                                 {"line_mean", Background::line_mean},
                                                 {"frame_mean", Background::frame_mean}}};

IndexRange read_reference_lines(const Setting& setting, const FrameShape& frame) {
  if (setting["file"].given() || setting["recording"].given()) {
    setting.refuse(fmt::format("expected exactly one of {}", kBackgroundForms));
  }
  std::vector<int> bounds;
  read_into(setting["lines"], bounds);
  if (bounds[0] >= bounds[1] || bounds[1] > frame.lines) {
    setting["lines"].refuse(
        fmt::format("expected [first, end] with one or more of frame.lines ({}), got [{}, {}]",
                    frame.lines, bounds[0], bounds[1]));
  }
  return {bounds[0], bounds[1]};
}

void tune_background(const Setting& pipeline, const TuningInput& input, Tuning& tuning) {
  const Setting setting = pipeline["background"];
  const FrameShape& frame = input.layout.frame;
  if (setting.node()["lines"].kind != Node::Kind::empty) {
    tuning.background = Background::frame_mean;
    tuning.mean_lines = read_reference_lines(setting, frame);
    return;
  }
  const int all_values = frame.kept_values() * frame.kept_channels();
  tuning.background = setting.is_map() ? Background::curve : setting.choice<Background>();
  if (!setting.is_map() ||
      input.take_known(setting, {frame.kept_samples(), all_values}, tuning.background_curve))
    return;

  const Setting file = setting["file"];
  const Setting recording = setting["recording"];
  if (recording.given() == file.given()) {
    setting.refuse(fmt::format("expected exactly one of {}", kBackgroundForms));
  }
  tuning.background_curve = file.given() ? input.files.background_in_file(file, frame)
                                         : input.files.mean_of_recording(recording, frame);
}

}  // namespace

Step background_step() {
  const std::vector<Key> ways{
      {"file",
       a_curve_file(),
       kNoDefault,
       {},
       "A value for each pixel, or for each kept sample. It may have a column for each channel."},
      {"recording",
       a_recording(),
       kNoDefault,
       {},
       "Up to 4 GiB of frames, whose mean line is the background."},
      {"lines",
       a_pair("[first, end]", a_whole_number(0, kMaxLines), a_whole_number(0, kMaxLines)),
       kNoDefault,
       {},
       "The mean of these lines of each frame, kept or not, and without `end`."},
  };
  const Key key{
      "background",
      one_of(kBackgroundWords) | a_section(ways, kBackgroundForms),
      "none",
      {},
      "What is subtracted from each line: its own mean, the mean line of its frame, or a curve.",
      When::live};
  return {"background",
          Needs::frame,
          "pipeline",
          {key},
          nullptr,
          tune_background,
          &Tuning::background_curve};
}

}  // namespace spectrad::config
