// Rows, channels and repeats are combined by their mean power, or by their highest.
#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

constexpr Names<Statistic, 2> kStatistics{{{"mean", Statistic::mean}, {"max", Statistic::max}}};

void check_statistic(const Setting& section, Layout& layout) {
  const OutputShape& shape = layout.outputs.back();
  if (shape.statistic == Statistic::max) require_magnitudes(section, "statistic", shape);
}

}  // namespace

Step statistic_step() {
  const Key key{"statistic", one_of(kStatistics), "mean", &OutputShape::statistic,
                "`max` takes the highest power instead of the mean, in `average`, `channels: "
                "combined` and `repeats: mean`: max-hold. It needs magnitudes."};
  return {"statistic", Needs::place, "output", {key}, check_statistic};
}

}  // namespace spectrad::config
