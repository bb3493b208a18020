// What one bin is. It changes no result.
#include <algorithm>

#include "config/settings/sections.hpp"

namespace spectrad::config {
namespace {

/// The upper half of an I/Q transform lies below the centre, but an axis only rises.
void warn_of_upper_bins(const Setting& root, const Layout& layout) {
  if (layout.frame.centre_frequency == 0 || components_of(layout.frame.format) == 1) return;
  for (const OutputShape& output : layout.outputs) {
    if (output.first_bin + output.bins <= layout.fft_size / 2 + 1) continue;
    root["frame"]["centre_frequency"].warn(fmt::format(
        "the upper half of the bins lies below it, but is labelled one sample rate higher; set "
        "{}.bins: centred",
        key_of_output(output.name)));
  }
}

}  // namespace

std::vector<Key> axis_keys() {
  return {
      {"step", a_number(1e-30), "1", &Axis::step,
       "The size of one bin. With `frame.sample_rate` and a unit from `Hz` to `THz`, the default "
       "is a bin's width, and bin 0 lies at `frame.centre_frequency`."},
      {"unit", a_text("a unit of up to 32 bytes, such as mm"), "bin", &Axis::unit,
       "The unit of `step`. With `frame.sample_rate` and no `step`, the default is `Hz`."},
  };
}

Axis read_axis(const Setting& root, const Layout& layout) {
  const Setting section = root["axis"];
  const FrameShape& frame = layout.frame;
  const bool has_step = section["step"].given();
  const std::string unit =
      section["unit"].derived(frame.sample_rate && !has_step ? "Hz" : "bin").text();
  if (unit.empty() || unit.size() > 32) section["unit"].expected();

  Axis axis;
  const auto* const frequency =
      std::find_if(kFrequencyUnits.begin(), kFrequencyUnits.end(),
                   [&](const FrequencyUnit& known) { return known.name == unit; });
  if (frame.sample_rate && frequency != kFrequencyUnits.end()) {
    // A line that is resampled to more samples has them at a higher rate.
    const double rate = *frame.sample_rate * layout.resampled_samples() / frame.kept_samples();
    section["step"].derived(fmt::format("{}", rate / layout.fft_size / frequency->hertz));
    axis.origin = frame.centre_frequency / frequency->hertz;
    warn_of_upper_bins(root, layout);
  }
  section.fill(axis);
  return axis;
}

}  // namespace spectrad::config
