// Magnitudes become the root of the power spectral density. That is one more factor in the gain
// that levels.cpp works out.
#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

void check_density(const Setting& section, Layout& layout) {
  const OutputShape& shape = layout.outputs.back();
  if (!shape.density) return;
  const Setting setting = section["density"];
  require_magnitudes(section, "density", shape);
  if (!layout.frame.sample_rate) setting.refuse("it needs frame.sample_rate, which is none");
  if (shape.second_size > 0) setting.refuse("it does not go with " + section["second_fft"].key());
  if (shape.repeats == Repeats::decorrelation) {
    setting.refuse(
        fmt::format("a ratio has no level, and {} is decorrelation", section["repeats"].key()));
  }
}

}  // namespace

Step density_step() {
  const Key key{"density", a_flag(), "false", &OutputShape::density,
                "Gives the root of the power spectral density, so that decibels are per hertz. It "
                "needs `frame.sample_rate` and magnitudes."};
  return {"density", Needs::line, "output", {key}, check_density};
}

}  // namespace spectrad::config
