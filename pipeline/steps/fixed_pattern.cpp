// The pattern that all lines of a frame share is subtracted from their complex bins.
#include "pipeline/combine/combiner.hpp"
#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

void tune_fixed_pattern(const Setting& pipeline, const TuningInput& input, Tuning& tuning) {
  const Setting setting = pipeline["fixed_pattern"];
  if (setting.word()) return;
  setting.fill(tuning);
  const FrameShape& frame = input.layout.frame;
  if (frame.kept_lines() / tuning.pattern_segments < 2) {
    setting["segments"].refuse("a segment needs 2 lines to vary, but " +
                               describe_lines(input.layout));
  }
}

ControlHint hint_at_fixed_pattern(const HintInput& job) {
  return {job.layout.allows_fixed_pattern};
}

}  // namespace

// Memory is set aside unasked, so that the step can be switched on live, unless that takes much.
bool allows_fixed_pattern(const Setting& pipeline, Layout layout) {
  if (layout.has_segments()) return false;
  constexpr std::uint64_t kMostUnasked = std::uint64_t{256} << 20;
  const std::uint64_t without = Combiner::bytes_for(layout);
  layout.allows_fixed_pattern = true;
  return pipeline["fixed_pattern"].is_map() ||
         Combiner::bytes_for(layout) - without <= kMostUnasked;
}

Step fixed_pattern_step() {
  const Key segments{"segments", a_whole_number(1, kMaxLines), "9", &Tuning::pattern_segments,
                     "The frame's lines are cut into so many segments, each of 2 lines or more."};
  const Key key{"fixed_pattern",
                the_word("none") | a_section({segments}, "{segments: S}"),
                "none",
                {},
                "Subtracts from each complex bin its mean over the segment of lines in which it "
                "varies least.",
                When::live,
                hint_at_fixed_pattern};
  return {"fixed_pattern", Needs::frame, "pipeline", {key}, nullptr, tune_fixed_pattern};
}

}  // namespace spectrad::config
