#include "config/curve_file.hpp"
#include "config/sections.hpp"
#include "config/steps.hpp"

namespace spectrad::config {
namespace {

std::array<double, 2> read_range(const Setting& setting, ValueType type, Scale scale) {
  const std::array<double, 2> fallback = OutputTuning().range;
  const bool given = setting.given();
  if (!given && type != ValueType::f32 && scale == Scale::linear) {
    setting.refuse(
        "linear u8 or u16 output needs [low, high]: the magnitudes that become 0 and "
        "full scale");
  }
  const auto ends = setting.entries("[low, high]", 2);
  if (ends.size() != 2) setting.expected("[low, high]");
  const auto end = [&](std::size_t which) {
    return given ? ends[which].required_number(-kHuge, kHuge)
                 : ends[which].number(fallback[which], -kHuge, kHuge);
  };
  const std::array<double, 2> range{end(0), end(1)};
  if (!(static_cast<float>(range[0]) < static_cast<float>(range[1]))) {
    setting.refuse(
        fmt::format("low must be under high, but they are {} and {}", range[0], range[1]));
  }
  return range;
}

}  // namespace

Tuning read_tuning(const Setting& root, const Layout& layout) {
  const Setting pipeline = root["pipeline"];
  Tuning tuning;
  const int samples = layout.frame.samples;
  read_background(pipeline["background"], samples, tuning);
  read_resample(pipeline["resample"], samples, tuning);
  tuning.window = read_window(pipeline["window"], samples);
  tuning.phase = read_dispersion(pipeline["dispersion"], samples);
  OutputTuning& output = tuning.outputs.front();
  output.scale = root["output"]["scale"].choice(kScales, output.scale);
  output.range = read_range(root["output"]["range"], layout.outputs.front().type, output.scale);
  return tuning;
}

}  // namespace spectrad::config
