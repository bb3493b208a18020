// A channel's frames are one stream of samples, which is cut into segments for the FFT.
#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

constexpr int kMaxHop = 1 << 24;
constexpr int kMaxTaps = 16;

void read_segments(const Setting& pipeline, Layout& layout) {
  const FrameShape& frame = layout.frame;
  if (layout.hop == frame.samples && frame.kept_samples() == frame.samples) layout.hop = 0;
  if (!layout.has_segments()) return;
  const Setting key = pipeline[layout.hop > 0 ? "hop" : "taps"];
  if (frame.kept_samples() != frame.samples) {
    key.refuse("segments join neighbouring samples, but frame.keep_samples leaves some out");
  }
  if (frame.kept_lines() != frame.lines && layout.lead_samples() > 0) {
    key.warn(
        "segments join the kept lines of one frame to those of the next, so the lines that "
        "frame.keep_lines leaves out must hold no samples");
  }
  const std::int64_t samples = std::int64_t{frame.kept_lines()} * frame.samples;
  const char* const lines = frame.keep_lines ? "what frame.keep_lines keeps" : "frame.lines";
  if (samples % layout.hop_samples() != 0) {
    key.expected(fmt::format("a divisor of {} x frame.samples ({})", lines, samples));
  }
  if (layout.transformed_lines() > kMaxLines) {
    key.refuse(fmt::format("with {}, it makes {} segments a frame; the limit is {}", lines,
                           layout.transformed_lines(), kMaxLines));
  }
}

/// The other steps take a line as a whole spectrum, in which each sample has a place of its own.
void check_other_steps(const Setting& pipeline, const TuningInput& input, Tuning&) {
  if (!input.layout.has_segments()) return;
  const char* const key = key_of_segments(input.layout);
  const Setting background = pipeline["background"];
  if (background.is_map() || background.choice<Background>() == Background::frame_mean) {
    background.refuse(fmt::format("with {}, it must be none or line_mean", key));
  }
  for (const char* step : {"resample", "dispersion", "fixed_pattern"}) {
    if (pipeline[step].is_map()) pipeline[step].refuse(fmt::format("it does not go with {}", key));
  }
}

}  // namespace

Step segments_step() {
  const std::vector<Key> keys{
      {"hop", a_whole_number(0, kMaxHop), "0", &Layout::hop,
       "The samples from one [segment](processing.md#segments) to the next, with no gap between "
       "frames. It must divide a channel's samples in a frame. 0 is `frame.samples`."},
      {"taps", a_whole_number(1, kMaxTaps), "1", &Layout::taps,
       "A segment is as long as so many lines, which are weighted and added before the FFT: a "
       "polyphase filter bank."},
  };
  return {"segments", Needs::frame, "pipeline", keys, read_segments, check_other_steps};
}

}  // namespace spectrad::config
