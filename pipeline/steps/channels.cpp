// The same row of all channels is averaged into one.
#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

constexpr Names<bool, 2> kCombinesChannels{{{"each", false}, {"combined", true}}};

void read_channels(const Setting&, Layout& layout) {
  // The mean of one channel is that channel, which needs no pass.
  if (layout.frame.kept_channels() == 1) layout.outputs.back().combines_channels = false;
}

}  // namespace

Step channels_step() {
  const Key key{"channels", one_of(kCombinesChannels), "each", &OutputShape::combines_channels,
                "`combined` averages over the channels, as `average` does over rows."};
  return {"channels", Needs::frame, "output", {key}, read_channels};
}

}  // namespace spectrad::config
