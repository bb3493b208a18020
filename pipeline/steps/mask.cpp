// The mask hides values that have too little power behind them. weighted() in pipeline/output.hpp
// applies it.
#include <cmath>

#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

void prepare_mask(const Layout&, const Tuning& tuning, int index, Output& output) {
  const std::optional<double> mask = tuning.outputs.at(index).mask;
  if (mask) output.mask_power = least_power_at(*mask);
}

ControlHint hint_at_mask(const HintInput& /*job*/) {
  return {true, 0, 120, "dB"};
}

}  // namespace

float least_power_at(double level) {
  // No level lies under the floor of the decibel scale, so any power reaches one down there.
  return level > kFloorDecibels ? static_cast<float>(std::pow(10, level / 10)) : 0;
}

Step mask_step() {
  const Key key{"mask",
                the_word("none") | a_number(-300, 300),
                "none",
                &OutputTuning::mask,
                "A value becomes 0 where the mean power behind it is under so many decibels.",
                When::live,
                hint_at_mask};
  return {"mask", Needs::line, "output", {key}, nullptr, nullptr, nullptr, prepare_mask};
}

}  // namespace spectrad::config
