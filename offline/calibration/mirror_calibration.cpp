#include "offline/calibration/mirror_calibration.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/errors.hpp"
#include "pipeline/steps/dispersion.hpp"
#include "pipeline/steps/resample.hpp"
#include "pipeline/steps/window.hpp"

namespace spectrad {
namespace {

std::vector<Curve> split_lines(const LineSet& lines) {
  std::vector<Curve> curves;
  for (auto at = lines.values().begin(); at != lines.values().end(); at += lines.samples())
    curves.emplace_back(at, at + lines.samples());
  return curves;
}

/// Reads a curve over the pixels at each of the positions.
Curve read_at(const Curve& curve, const Curve& positions) {
  const double last = static_cast<double>(curve.size()) - 1;
  Curve values;
  for (const double position : positions) {
    const double place = std::clamp(position, 0.0, last);
    const auto below = static_cast<std::size_t>(std::min(place, last - 1));
    values.push_back(curve[below] +
                     (place - static_cast<double>(below)) * (curve[below + 1] - curve[below]));
  }
  return values;
}

/// Fits the lowest order, from the cubic up, whose RMS error is within `tolerance`.
std::vector<double> shortest_polynomial(const Curve& curve, const Curve& weights,
                                        double tolerance) {
  constexpr int kMaxOrder = 9;
  const PolynomialBasis basis(weights, kMaxOrder);
  int order = 3;
  while (order < kMaxOrder && basis.misfit(curve, basis.fit(curve, order)) > tolerance) ++order;
  std::vector<double> coefficients = basis.coefficients(basis.fit(curve, order));
  // Four decimals are far finer than the tolerance, and print short.
  for (double& coefficient : coefficients) coefficient = std::round(coefficient * 1e4) / 1e4 + 0.0;
  return coefficients;
}

/// Turns the fit's curves over the pixels into polynomials over the resampled line.
void express_as_settings(const MirrorFit& fit, const Curve& light, int count,
                         MirrorCalibration& result) {
  // Either error is at most 0.03 radians, even at the last bin.
  constexpr double kPositionTolerance = 0.01;
  constexpr double kPhaseTolerance = 0.03;
  const Curve positions = positions_from_wavenumbers(fit.wavenumbers, count);
  Curve weights = read_at(light, positions);
  const Curve hann = make_window(WindowKind::hann, count);
  for (int m = 0; m < count; ++m) weights[m] *= weights[m] * hann[m];
  result.positions = shortest_polynomial(positions, weights, kPositionTolerance);

  const std::vector<double> phase =
      shortest_polynomial(read_at(fit.dispersion, positions), weights, kPhaseTolerance);
  if (phase.size() > 4) {
    result.dispersion.polynomial = phase;
    return;
  }
  const double last = count - 1.0;
  result.dispersion.a2 = (phase[2] + 3 * phase[3] * count / 2 / last) / (last * last);
  result.dispersion.a3 = phase[3] / (last * last * last);
}

double mean_log_width(const std::vector<MirrorDepth>& depths) {
  double sum = 0;
  for (const MirrorDepth& depth : depths) sum += std::log(depth.after.width);
  return sum / static_cast<double>(depths.size());
}

/// True if the peaks are narrower on the whole, and hardly any is wider.
bool narrows_peaks(const std::vector<MirrorDepth>& depths) {
  constexpr double kRealGain = 0.03;
  constexpr double kRealLoss = -0.1;
  double sum = 0;
  double wider = 0;
  for (const MirrorDepth& depth : depths) {
    // Where noise hid the width, the height tells it, since the peak's energy is the same.
    const double gain = depth.width_before
                            ? std::log(*depth.width_before / depth.after.width)
                            : std::log(10) * (depth.after.level_db - depth.level_before_db) / 10;
    sum += gain;
    wider += gain < kRealLoss;
  }
  const auto count = static_cast<double>(depths.size());
  return sum > kRealGain * count && 8 * wider <= count;
}

/// A drifting source, a stray reflection or a layer of tissue can also have a smooth phase. But
/// only a mirror stands alone in its line, and does so at depths that are well apart.
void check_lone_peaks(const std::vector<MirrorDepth>& depths, int samples, bool has_background) {
  constexpr double kLeadDb = 10;
  std::vector<double> bins;
  for (const MirrorDepth& depth : depths) {
    // An estimated background holds part of a mirror that only trembles, which then seems to change
    // sides.
    if (depth.after.lead_db() > kLeadDb)
      bins.push_back(has_background ? depth.after.bin : std::abs(depth.after.bin));
  }
  std::sort(bins.begin(), bins.end());
  const int apart = std::max(samples / 64, 8);
  if (bins.empty() || bins.back() - bins.front() < apart || 3 * bins.size() < depths.size()) {
    throw bad_settings(
        "the lines do not show a single mirror at depths that are well apart, with a peak {:g} dB "
        "above all else. If it has rivals at other depths, --depth can leave them out",
        kLeadDb);
  }
}

}  // namespace

MirrorDispersion MirrorDispersion::negated() const {
  MirrorDispersion other{-a2, -a3, polynomial};
  for (double& coefficient : other.polynomial) coefficient = -coefficient;
  return other;
}

Curve MirrorDispersion::phase(int samples) const {
  return polynomial.empty() ? dispersion_phase(a2, a3, samples)
                            : polynomial_curve(polynomial, samples);
}

MirrorCalibration calibrate_mirror_lines(const Channels& channels, const Tuning& tuning,
                                         const std::optional<DepthRange>& range,
                                         MirrorSides sides) {
  const int samples = channels.front().samples();
  const int count = static_cast<int>(tuning.window.size());
  MirrorCalibration result;
  const bool has_background = tuning.background == Background::curve;
  if (has_background) {
    result.backgrounds =
        split_background(tuning.background_curve, samples, static_cast<int>(channels.size()));
  }
  std::vector<Curve> curves;
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    std::vector<Curve> lines = split_lines(channels[channel]);
    if (!has_background) result.backgrounds.push_back(common_background(lines));
    for (Curve& line : lines) {
      for (int m = 0; m < samples; ++m) line[m] -= result.backgrounds[channel][m];
      curves.push_back(std::move(line));
    }
  }

  constexpr int kFirstBin = 8;
  result.judged = range.value_or(DepthRange{kFirstBin, count / 2});
  const int end = range ? std::min(range->end, samples / 2) : samples / 2;
  const auto fringes = measure_fringes(curves, {std::min(result.judged.first, end - 1), end});
  if (!fringes) {
    throw bad_settings(
        "no line shows the clear fringes of a single mirror{}. Record one at two depths or more, "
        "and check frame.samples, frame.format and the offset",
        has_background ? "" : ", or it stays at one depth, where it passes for background");
  }
  const MirrorFit fit = fit_mirror(*fringes, sides);
  result.sides = fit.sides;
  result.guessed_sides = fit.guessed_sides;
  express_as_settings(fit, fringes->light, count, result);

  Tuning found = tuning;
  if (found.interpolation == Interpolation::none) found.interpolation = Interpolation::cubic;
  found.positions = polynomial_curve(result.positions, count);
  const bool both_sides = fit.sides == MirrorSides::both;
  if (both_sides && !tuning.phase.empty()) {
    // The settings' own dispersion tells on which side the user works.
    const PolynomialBasis basis(make_window(WindowKind::hann, count), 3);
    const Terms theirs = basis.fit(tuning.phase, 3);
    if (shape_distance(theirs, basis.fit(result.dispersion.negated().phase(count), 3)) <
        shape_distance(theirs, basis.fit(result.dispersion.phase(count), 3))) {
      result.dispersion = result.dispersion.negated();
    }
  }
  found.phase = result.dispersion.phase(count);
  result.depths = measure_depths(curves, tuning, found, result.judged, both_sides);
  check_lone_peaks(result.depths, count, has_background);

  if (both_sides && tuning.phase.empty()) {
    constexpr double kSlightGain = 0.1;
    found.phase.clear();
    std::vector<MirrorDepth> plain = measure_depths(curves, tuning, found, result.judged, false);
    result.omits_dispersion = mean_log_width(plain) < mean_log_width(result.depths) + kSlightGain;
    if (result.omits_dispersion) result.depths = std::move(plain);
  }
  result.removed_peaks = find_removed_peaks(channels, result.backgrounds, found);
  result.is_gain = narrows_peaks(result.depths);
  return result;
}

}  // namespace spectrad
