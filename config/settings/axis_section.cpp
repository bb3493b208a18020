// How far apart bins, lines and places lie. It changes no result.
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
  const KeyType a_size = the_word("none") | a_number(1e-20);
  return {
      {"step", a_number(1e-30), "1", &Axis::step,
       "The size of one bin. With `frame.sample_rate` and a unit from `Hz` to `THz`, the default "
       "is a bin's width."},
      {"span",
       a_size,
       "none",
       {},
       "In place of `step`: what all the FFT's bins cover, kept or not. It stays right when "
       "`pipeline.fft_size` changes."},
      {"origin", a_number(), "0", &Axis::origin,
       "Where bin 0 lies. With `frame.sample_rate` and a unit from `Hz` to `THz`, the default is "
       "`frame.centre_frequency`."},
      {"line_step", a_size, "none", &Axis::line_step,
       "From one line to the next, after any scan order and before `average`."},
      {"place_step", a_size, "none", &Axis::place_step, "From one place of a scan to the next."},
      {"unit", a_text("a unit of up to 32 bytes, such as mm"), "bin", &Axis::unit,
       "The unit of all of these. With `frame.sample_rate` and no `step` or `span`, the default is "
       "`Hz`."},
  };
}

Axis read_axis(const Setting& root, const Layout& layout) {
  const Setting section = root["axis"];
  const FrameShape& frame = layout.frame;
  std::optional<double> span;
  read_into(section["span"], span);
  if (span && section["step"].given()) {
    section["span"].refuse(
        fmt::format("{} gives a bin's size too; leave one of them out", section["step"].key()));
  }
  const bool has_step = span || section["step"].given();
  if (span) section["step"].derived(fmt::format("{}", *span / layout.fft_size));
  const std::string unit =
      section["unit"].derived(frame.sample_rate && !has_step ? "Hz" : "bin").text();
  if (unit.empty() || unit.size() > 32) section["unit"].expected();

  const auto* const frequency =
      std::find_if(kFrequencyUnits.begin(), kFrequencyUnits.end(),
                   [&](const FrequencyUnit& known) { return known.name == unit; });
  if (frame.sample_rate && frequency != kFrequencyUnits.end()) {
    // A line that is resampled to more samples has them at a higher rate.
    const double rate = *frame.sample_rate * layout.resampled_samples() / frame.kept_samples();
    section["step"].derived(fmt::format("{}", rate / layout.fft_size / frequency->hertz));
    section["origin"].derived(fmt::format("{}", frame.centre_frequency / frequency->hertz));
    warn_of_upper_bins(root, layout);
  }
  section["origin"].derived();
  Axis axis;
  section.fill(axis);
  return axis;
}

}  // namespace spectrad::config
