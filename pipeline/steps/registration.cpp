// Each of a place's repeats is moved in depth onto the first, before they are combined.
#include "pipeline/steps/registration.hpp"

#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

void read_registration(const Setting& scan, Layout& layout) {
  const Setting setting = scan["register"];
  if (setting.word()) return;
  setting.fill(layout.scan);
  if (layout.has_segments()) {
    setting.refuse(fmt::format("it does not go with {}", key_of_segments(layout)));
  }
}

void check_registration(const Setting& scan, const TuningInput& input, Tuning& tuning) {
  const Layout& layout = input.layout;
  if (layout.scan.max_shift == 0) return;
  if (!layout.registers()) {
    scan["register"].warn("it has no effect, since no output combines several repeats");
  } else if (tuning.background == Background::none &&
             traits_of(layout.frame.format).number == FormatTraits::kUnsigned) {
    scan["register"].warn(
        "with no pipeline.background, it moves the samples' own level too, which then looks like "
        "flow in the first bins");
  }
}

}  // namespace

Step registration_step() {
  const Key max_shift{"max_shift", a_whole_number(1, kMostShift), "8", &ScanShape::max_shift,
                      "The most that a repeat is moved, in bins."};
  const Key key{"register",
                the_word("none") | a_section({max_shift}, "{max_shift: S}"),
                "none",
                {},
                "[Moves each repeat](processing.md#motion) in depth onto the first of its place, "
                "for the outputs that combine repeats."};
  return {"registration", Needs::place, "scan", {key}, read_registration, check_registration};
}

}  // namespace spectrad::config
