// Each line is multiplied by a window before its FFT.
#include <cmath>

#include "pipeline/steps/step.hpp"
#include "pipeline/steps/window.hpp"

namespace spectrad {
namespace {

/// In each window's formula, x runs from -1 at the first sample through 0 at the window's peak.
double cosine_sum(std::initializer_list<double> terms, double x) {
  double sum = 0;
  int harmonic = 0;
  for (const double term : terms) sum += term * std::cos(kPi * harmonic++ * x);
  return sum;
}

double tukey(double alpha, double x) {
  const double into_taper = std::abs(x) - (1 - alpha);
  return into_taper <= 0 ? 1 : cosine_sum({0.5, 0.5}, into_taper / alpha);
}

double kaiser(double beta, double x) {
  return std::cyl_bessel_i(0.0, beta * std::sqrt(1 - x * x)) / std::cyl_bessel_i(0.0, beta);
}

}  // namespace

Curve make_window(WindowKind kind, int samples, double parameter) {
  return tabulate(samples, [=](int m) {
    const double from_peak = m - samples / 2.0;
    const double x = from_peak / (samples / 2.0);
    switch (kind) {
      case WindowKind::boxcar: break;
      case WindowKind::hann: return cosine_sum({0.5, 0.5}, x);
      case WindowKind::hamming: return cosine_sum({0.54, 0.46}, x);
      case WindowKind::blackman: return cosine_sum({0.42, 0.5, 0.08}, x);
      case WindowKind::blackmanharris: return cosine_sum({0.35875, 0.48829, 0.14128, 0.01168}, x);
      case WindowKind::flattop:
        return cosine_sum({0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}, x);
      case WindowKind::tukey: return tukey(parameter, x);
      case WindowKind::kaiser: return kaiser(parameter, x);
      case WindowKind::gaussian: return std::exp(-0.5 * std::pow(from_peak / parameter, 2));
    }
    return 1.0;
  });
}

}  // namespace spectrad

namespace spectrad::config {
namespace {

constexpr Names<WindowKind, 7> kPlainWindows{{{"boxcar", WindowKind::boxcar},
                                              {"none", WindowKind::boxcar},
                                              {"hann", WindowKind::hann},
                                              {"hamming", WindowKind::hamming},
                                              {"blackman", WindowKind::blackman},
                                              {"blackmanharris", WindowKind::blackmanharris},
                                              {"flattop", WindowKind::flattop}}};
constexpr Names<WindowKind, 3> kShapedWindows{{{"tukey", WindowKind::tukey},
                                               {"kaiser", WindowKind::kaiser},
                                               {"gaussian", WindowKind::gaussian}}};

/// Makes the window of several lines a low-pass filter that is one bin wide.
void apply_sinc(int taps, Curve& window) {
  const auto length = static_cast<double>(window.size());
  for (std::size_t i = 0; i < window.size(); ++i) {
    const double x = kPi * taps * (static_cast<double>(i) + 0.5 - length / 2) / length;
    if (x != 0) window[i] *= std::sin(x) / x;
  }
}

void tune_window(const Setting& pipeline, const TuningInput& input, Tuning& tuning) {
  const Setting setting = pipeline["window"];
  const LineSamples line = LineSamples::of(input.layout);
  const int samples = input.layout.window_samples();
  if (input.take_known(setting, {samples}, tuning.window)) return;
  NamedCurve window = setting.is_map()
                          ? input.files.resampled_curve(setting["file"], line, "")
                          : NamedCurve{read_named_window(setting, samples), setting, ""};
  if (!setting.is_map() && line.taps > 1) apply_sinc(line.taps, window.values);
  if (window.is_all_zeros()) {
    window.refuse(
        "the window is all zeros, so every result would be; integer division can do that");
  }
  window.warn_if_index();
  tuning.window = window.values;
}

ControlHint hint_at_window(const HintInput& job) {
  if (job.word == "gaussian") return {true, 1, job.layout.window_samples() / 3.0};
  return {true, 0, job.word == "kaiser" ? 20.0 : 1.0};
}

}  // namespace

KeyType a_named_window() {
  return one_of(kPlainWindows) | a_pair("[tukey, alpha], [kaiser, beta], [gaussian, std]",
                                        one_of(kShapedWindows), a_number(0));
}

Curve read_named_window(const Setting& setting, int samples) {
  if (!setting.is_list()) return make_window(setting.choice<WindowKind>(), samples);
  const auto parts = setting.entries();
  const auto kind = parts[0].choice<WindowKind>();
  const double parameter = kind == WindowKind::tukey    ? parts[1].number(0, 1)
                           : kind == WindowKind::kaiser ? parts[1].number(0, 700)
                                                        : parts[1].number(0.1, kLargestNumber);
  return make_window(kind, samples, parameter);
}

Step window_step() {
  const Key file{"file",
                 a_curve_file(),
                 kNoDefault,
                 {},
                 "A weight for each resampled sample, or for each sample of a segment."};
  const KeyType type = a_named_window() | a_section({file}, "{file: F}");
  const Key key{"window",
                type,
                "hann",
                {},
                "The periodic window of that name, as `scipy.signal.get_window` gives it. alpha is "
                "0 to 1, beta 0 to 700, and std 0.1 samples or more.",
                When::live,
                hint_at_window};
  return {"window", Needs::line, "pipeline", {key}, nullptr, tune_window, &Tuning::window};
}

}  // namespace spectrad::config
