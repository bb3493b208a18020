#include <algorithm>

#include "config/sections.hpp"

namespace spectrad::config {
namespace {

constexpr double kHuge = 1e30;  // well inside a float

double required_number(const Setting& setting, double lowest = -kHuge, double highest = kHuge) {
  if (!setting.given()) setting.expected("a number");
  return setting.number(0, lowest, highest);
}

Curve read_named_window(const Setting& setting, int samples) {
  constexpr Names<WindowKind, 7> kPlain{{{"boxcar", WindowKind::boxcar},
                                         {"none", WindowKind::boxcar},
                                         {"hann", WindowKind::hann},
                                         {"hamming", WindowKind::hamming},
                                         {"blackman", WindowKind::blackman},
                                         {"blackmanharris", WindowKind::blackmanharris},
                                         {"flattop", WindowKind::flattop}}};
  constexpr Names<WindowKind, 3> kShaped{{{"tukey", WindowKind::tukey},
                                          {"kaiser", WindowKind::kaiser},
                                          {"gaussian", WindowKind::gaussian}}};
  const std::string shaped = "[tukey, alpha], [kaiser, beta], [gaussian, std]";
  if (!setting.is_list()) {
    return make_window(setting.choice(kPlain, WindowKind::hann, ", " + shaped), samples);
  }
  const auto parts = setting.entries(shaped);
  if (parts.size() != 2 || !parts[0].given()) setting.expected("one of " + shaped);
  const WindowKind kind = parts[0].choice(kShaped, WindowKind::tukey);
  const double parameter = kind == WindowKind::tukey    ? required_number(parts[1], 0, 1)
                           : kind == WindowKind::kaiser ? required_number(parts[1], 0, 700)
                                                        : required_number(parts[1], 0.1, kHuge);
  return make_window(kind, samples, parameter);
}

std::array<double, 2> read_range(const Setting& setting, const Layout& layout, Scale scale) {
  const std::array<double, 2> fallback = Tuning().range;
  const bool given = setting.given();
  if (!given && layout.type != ValueType::f32 && scale == Scale::linear) {
    setting.refuse(
        "linear u8 or u16 output needs [low, high]: the magnitudes that become 0 and "
        "full scale");
  }
  const auto ends = setting.entries("[low, high]", 2);
  if (ends.size() != 2) setting.expected("[low, high]");
  const auto end = [&](std::size_t which) {
    return given ? required_number(ends[which])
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
  for (const char* step : {"background", "resample", "dispersion"}) {
    pipeline[step].choice(Names<bool, 1>{{{"none", false}}}, false);
  }
  tuning.window = read_named_window(pipeline["window"], layout.frame.samples);
  tuning.scale = root["output"]["scale"].choice(kScales, tuning.scale);
  tuning.range = read_range(root["output"]["range"], layout, tuning.scale);
  return tuning;
}

}  // namespace spectrad::config
