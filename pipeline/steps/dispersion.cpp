// Dispersion is corrected by multiplying each line by exp(-i phase).
#include "pipeline/steps/dispersion.hpp"

#include <cmath>

#include "pipeline/steps/step.hpp"

namespace spectrad {

Curve dispersion_phase(double a2, double a3, int samples) {
  return tabulate(samples, [=](int m) {
    const double n = m - samples / 2.0;
    return n * n * (a2 + a3 * n);
  });
}

}  // namespace spectrad

namespace spectrad::config {
namespace {

constexpr const char* kDispersionForms = "{a2: X, a3: Y}, {polynomial: [d0, d1, ...]} or {file: F}";

void tune_dispersion(const Setting& pipeline, const TuningInput& input, Tuning& tuning) {
  const Setting setting = pipeline["dispersion"];
  const LineSamples line = LineSamples::of(input.layout);
  if (input.take_known(setting, {line.resampled}, tuning.phase)) return;
  tuning.phase = read_dispersion(setting, line, input.files);
}

/// Spans the coefficients of this order that give up to 100 radians at the ends of the line.
template <int kOrder>
ControlHint hint_at_order(const HintInput& job) {
  const double most = 100 / std::pow(job.layout.resampled_samples() / 2.0, kOrder);
  return {true, -most, most};
}

ControlHint hint_at_dispersion(const HintInput& job) {
  return {!job.layout.has_segments(), -400, 400, "rad"};
}

}  // namespace

Curve read_dispersion(const Setting& setting, const LineSamples& line, const CurveFiles& files) {
  if (setting.word()) return {};
  const bool by_orders = setting["a2"].given() || setting["a3"].given();
  if (by_orders + setting["polynomial"].given() + setting["file"].given() != 1) {
    setting.refuse(fmt::format("expected exactly one of {}", kDispersionForms));
  }
  if (setting["file"].given()) {
    const NamedCurve phase = files.resampled_curve(setting["file"], line, "");
    phase.warn_if_index();
    return phase.values;
  }
  if (!by_orders) return polynomial_curve(read_coefficients(setting["polynomial"]), line.resampled);
  return dispersion_phase(setting["a2"].number(), setting["a3"].number(), line.resampled);
}

Step dispersion_step() {
  const std::vector<Key> ways{
      {"a2",
       a_number(),
       "0",
       {},
       "The phase is a2 n^2 + a3 n^3, with n counted from the middle of the line.",
       When::as_its_section,
       hint_at_order<2>},
      {"a3",
       a_number(),
       "0",
       {},
       "The third order of that phase.",
       When::as_its_section,
       hint_at_order<3>},
      {"polynomial",
       a_polynomial(),
       kNoDefault,
       {},
       "The phase as d0 + d1 t + ..., with t from 0 at the first sample to 1 at the last."},
      {"file", a_curve_file(), kNoDefault, {}, "The phase of each resampled sample."},
  };
  const Key key{"dispersion",
                the_word("none") | a_section(ways, kDispersionForms),
                "none",
                {},
                "Multiplies each line by exp(-i phase), with the phase in radians.",
                When::live,
                hint_at_dispersion};
  return {"dispersion", Needs::line, "pipeline", {key}, nullptr, tune_dispersion, &Tuning::phase};
}

}  // namespace spectrad::config
