#include "config/steps.hpp"

#include <algorithm>

#include "config/curve_file.hpp"

namespace spectrad::config {
namespace {

constexpr Names<bool, 1> kNone{{{"none", true}}};

/// A curve, and how to refuse it: by its setting, and by its file if it has one.
struct NamedCurve {
  [[noreturn]] void refuse(const std::string& why) const {
    setting.refuse(path.empty() ? why : path + ": " + why);
  }

  Curve values;
  Setting setting;
  std::string path;
};

NamedCurve read_file(const Setting& setting, int samples) {
  if (!setting.given()) setting.expected("a file's path");
  const std::string path = setting.resolve_path(setting.text("", "a file's path"));
  return {setting.refuse_on_error([&] { return read_curve_file(path, samples); }), setting, path};
}

NamedCurve read_polynomial(const Setting& setting, int samples) {
  const std::string accepted = "a list of coefficients, the constant first";
  std::vector<double> coefficients;
  for (const Setting& entry : setting.entries(accepted)) {
    coefficients.push_back(entry.required_number(-kHuge, kHuge));
  }
  if (coefficients.empty()) setting.expected(accepted);
  return {polynomial_curve(coefficients, samples), setting, ""};
}

bool is_all_zeros(const Curve& curve) {
  return std::all_of(curve.begin(), curve.end(),
                     [](double value) { return static_cast<float>(value) == 0; });
}

Curve checked_positions(const NamedCurve& positions) {
  const Curve& values = positions.values;
  if (is_all_zeros(values)) positions.refuse("the positions are all zeros");
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const auto last = static_cast<double>(values.size() - 1);
  if (std::clamp(*lowest, 0.0, last) == std::clamp(*highest, 0.0, last)) {
    positions.refuse(
        fmt::format("the positions run from {:g} to {:g}, so all give the same sample; "
                    "they should span about 0 to {:g}",
                    *lowest, *highest, last));
  }
  return values;
}

Curve checked_wavelengths(const NamedCurve& wavelengths) {
  const Curve& values = wavelengths.values;
  const bool rising = values.back() > values.front();
  for (std::size_t m = 0; m < values.size(); ++m) {
    if (!(values[m] > 1 / kHuge)) {
      wavelengths.refuse(
          fmt::format("wavelengths must be positive, but sample {} has {:g}", m, values[m]));
    }
    // Judged as wavenumbers, which is how they are used.
    if (m > 0 &&
        !(rising ? 1 / values[m] < 1 / values[m - 1] : 1 / values[m] > 1 / values[m - 1])) {
      wavelengths.refuse(
          fmt::format("the wavelengths are not monotonic: samples {} and {} have {} and {}", m - 1,
                      m, values[m - 1], values[m]));
    }
  }
  return values;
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
    return make_window(setting.choice(kPlain, WindowKind::hann, ", " + shaped + " or {file: F}"),
                       samples);
  }
  const auto parts = setting.entries(shaped);
  if (parts.size() != 2 || !parts[0].given()) setting.expected("one of " + shaped);
  const WindowKind kind = parts[0].choice(kShaped, WindowKind::tukey);
  const double parameter = kind == WindowKind::tukey    ? parts[1].required_number(0, 1)
                           : kind == WindowKind::kaiser ? parts[1].required_number(0, 700)
                                                        : parts[1].required_number(0.1, kHuge);
  return make_window(kind, samples, parameter);
}

}  // namespace

void read_background(const Setting& setting, int samples, Tuning& tuning) {
  constexpr Names<Background, 3> kWords{{{"none", Background::none},
                                         {"line_mean", Background::line_mean},
                                         {"frame_mean", Background::frame_mean}}};
  if (!setting.is_map()) {
    tuning.background = setting.choice(kWords, Background::none, " or {file: F}");
    return;
  }
  tuning.background = Background::curve;
  tuning.background_curve = read_file(setting.section({"file"})["file"], samples).values;
}

void read_resample(const Setting& setting, int samples, Tuning& tuning) {
  constexpr Names<Interpolation, 2> kInterpolations{
      {{"cubic", Interpolation::cubic}, {"linear", Interpolation::linear}}};
  const std::string ways = "{positions: F}, {wavelengths: F} or {polynomial: [c0, c1, ...]}";
  if (!setting.is_map()) {
    setting.choice(kNone, true, ", " + ways);
    return;
  }
  setting.section({"positions", "wavelengths", "polynomial", "interpolation"});
  const Setting positions = setting["positions"];
  const Setting wavelengths = setting["wavelengths"];
  const Setting polynomial = setting["polynomial"];
  if (positions.given() + wavelengths.given() + polynomial.given() != 1) {
    setting.refuse("expected exactly one of " + ways);
  }
  tuning.interpolation = setting["interpolation"].choice(kInterpolations, Interpolation::cubic);
  if (wavelengths.given()) {
    tuning.positions =
        positions_from_wavelengths(checked_wavelengths(read_file(wavelengths, samples)));
  } else {
    tuning.positions = checked_positions(positions.given() ? read_file(positions, samples)
                                                           : read_polynomial(polynomial, samples));
  }
}

Curve read_window(const Setting& setting, int samples) {
  const NamedCurve window = setting.is_map()
                                ? read_file(setting.section({"file"})["file"], samples)
                                : NamedCurve{read_named_window(setting, samples), setting, ""};
  if (is_all_zeros(window.values)) {
    window.refuse(
        "the window is all zeros, so every result would be; integer division can do that");
  }
  return window.values;
}

Curve read_dispersion(const Setting& setting, int samples) {
  const std::string ways = "{a2: X, a3: Y}, {polynomial: [d0, d1, ...]} or {file: F}";
  if (!setting.is_map()) {
    setting.choice(kNone, true, ", " + ways);
    return {};
  }
  setting.section({"a2", "a3", "polynomial", "file"});
  const bool by_orders = setting["a2"].given() || setting["a3"].given();
  if (by_orders + setting["polynomial"].given() + setting["file"].given() != 1) {
    setting.refuse("expected exactly one of " + ways);
  }
  if (setting["file"].given()) return read_file(setting["file"], samples).values;
  if (!by_orders) return read_polynomial(setting["polynomial"], samples).values;
  return dispersion_phase(setting["a2"].number(0, -kHuge, kHuge),
                          setting["a3"].number(0, -kHuge, kHuge), samples);
}

}  // namespace spectrad::config
