#include "offline/calibration/mirror_fit.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/errors.hpp"
#include "common/base/rounding.hpp"

namespace spectrad {
namespace {

/// The RMS phase, in radians, by which a real instrument may depart from the model.
constexpr double kModelError = 0.05;
/// An RMS phase error of this many radians widens a peak visibly.
constexpr double kVisibleError = 0.4;

/// A fringe's phase is depth * wavenumber + side * dispersion, where the depth is its term 1 and
/// the side is 1 or -1. In each higher term that is a linear regression.
struct PhaseModel {
  Terms wavenumber = Terms(kFringeOrder + 1);
  Terms dispersion = Terms(kFringeOrder + 1);
  double wavenumber_variance = 0;  ///< The variance of each term of the wavenumber.
  std::vector<int> sides;          ///< Each depth's side of zero delay.
  double cost = INFINITY;

  double squared_error(const Fringe& fringe, int side) const {
    double sum = 0;
    for (int n = 2; n <= kFringeOrder; ++n)
      sum += std::pow(fringe.phase[n] - fringe.phase[1] * wavenumber[n] - side * dispersion[n], 2);
    return sum;
  }

  /// Returns a depth's misfit in units of what noise explains.
  double surprise(const Fringe& fringe, int side) const {
    return squared_error(fringe, side) /
           (kFringeOrder * fringe.variance + kModelError * kModelError);
  }

  /// Returns a weight from 1, for a depth that agrees with the model, down to 0.
  double trust(const Fringe& fringe, int side) const {
    return std::pow(1 + surprise(fringe, side) / 4, -2);
  }

  /// Counts the depths on one side whose peaks this model makes sharp.
  std::size_t agreeing(const std::vector<Fringe>& depths, int side) const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < sides.size(); ++i) {
      const double allowed = kVisibleError * kVisibleError + 2 * kFringeOrder * depths[i].variance;
      count += sides[i] == side && squared_error(depths[i], side) < allowed;
    }
    return count;
  }
};

/// Fits by least squares. Each depth counts by its `trust`, from 0 to 1, and by its noise.
PhaseModel regress(const std::vector<Fringe>& depths, const std::vector<int>& sides,
                   const std::vector<double>& trust) {
  std::vector<double> weights;
  double total = 0;
  double mean = 0;
  for (std::size_t i = 0; i < depths.size(); ++i) {
    weights.push_back(trust[i] / depths[i].variance);
    total += weights[i];
    mean += weights[i] * sides[i] * depths[i].phase[1];
  }
  mean /= total;
  double spread = 0;
  for (std::size_t i = 0; i < depths.size(); ++i)
    spread += weights[i] * std::pow(sides[i] * depths[i].phase[1] - mean, 2);

  PhaseModel model;
  model.wavenumber[1] = 1;
  for (std::size_t i = 0; i < depths.size(); ++i) {
    const double leverage = (sides[i] * depths[i].phase[1] - mean) / spread;
    for (int n = 2; n <= kFringeOrder; ++n) {
      const double term = weights[i] * sides[i] * depths[i].phase[n];
      model.wavenumber[n] += term * leverage;
      model.dispersion[n] += term * (1 / total - mean * leverage);
    }
  }
  model.wavenumber_variance = 1 / spread;
  model.sides = sides;
  return model;
}

/// Starts from two depths, and draws in those that agree with them. A stray reflection, or a mirror
/// past the last bin, agrees with none and so has next to no say.
PhaseModel grow_from_pair(const std::vector<Fringe>& depths, std::size_t first, std::size_t second,
                          int second_side, MirrorSides allowed) {
  std::vector<int> sides(depths.size(), 1);
  std::vector<double> trust(depths.size());
  sides[second] = second_side;
  trust[first] = trust[second] = 1;
  PhaseModel model;
  for (int pass = 0; pass < 4; ++pass) {
    model = regress(depths, sides, trust);
    model.cost = 0;
    for (std::size_t i = 0; i < depths.size(); ++i) {
      if (allowed == MirrorSides::both && i != first && i != second)
        sides[i] = model.surprise(depths[i], -1) < model.surprise(depths[i], 1) ? -1 : 1;
      trust[i] = model.trust(depths[i], sides[i]);
      model.cost += std::log1p(model.surprise(depths[i], sides[i]));
    }
  }
  return model;
}

/// Drops the highest terms while noise could explain them, since they swing wide at the line's
/// ends.
Terms significant(Terms terms, double variance) {
  while (terms.size() > 4 && terms.back() * terms.back() < 12 * variance) terms.pop_back();
  return terms;
}

/// Returns the wavenumbers at the highest order at which they rise throughout, or none.
Curve rising_wavenumbers(const PhaseModel& model, const PolynomialBasis& basis) {
  const double least_step = 0.1 * (basis[1][1] - basis[1][0]);
  for (Terms terms = significant(model.wavenumber, model.wavenumber_variance); terms.size() > 2;
       terms.pop_back()) {
    Curve curve = basis.curve(terms);
    const auto stalls = [&](double a, double b) { return !(b - a > least_step); };
    if (std::adjacent_find(curve.begin(), curve.end(), stalls) == curve.end()) return curve;
  }
  return {};
}

/// Returns the model of the lowest cost, which is infinite if no model is possible.
PhaseModel best_model(const MirrorFringes& fringes, MirrorSides sides) {
  constexpr std::size_t kStarts = 12;
  const std::vector<Fringe>& depths = fringes.depths;
  const std::size_t stride = ceil_div(depths.size(), kStarts);
  PhaseModel best;
  for (std::size_t first = 0; first < depths.size(); first += stride) {
    for (std::size_t second = first + 1; second < depths.size(); second += stride) {
      PhaseModel model =
          grow_from_pair(depths, first, second, sides == MirrorSides::both ? -1 : 1, sides);
      // A depth that fits neither side must not pass for a crossing of zero delay.
      if (sides == MirrorSides::both &&
          (model.agreeing(depths, 1) == 0 || model.agreeing(depths, -1) == 0)) {
        continue;
      }
      if (model.cost < best.cost && !rising_wavenumbers(model, fringes.basis).empty())
        best = std::move(model);
    }
  }
  return best;
}

/// How far the pixels are from any that are even in wavelength, as a grating's nearly are. For
/// those, k is a straight line plus a multiple of k t.
double distance_from_grating(const PhaseModel& model, const PolynomialBasis& basis) {
  const Terms& k = model.wavenumber;
  Curve product = basis.curve({k.begin(), k.begin() + 4});
  for (int m = 0; m < basis.samples(); ++m) product[m] *= basis[1][m];
  const Terms bend = basis.fit(product, 3);
  return std::abs(k[3] * bend[2] - k[2] * bend[3]) / std::hypot(bend[2], bend[3]);
}

/// Returns 1 or -1, for the side with more depths, or else with the deeper ones.
int main_side(const PhaseModel& model, const std::vector<Fringe>& depths) {
  int votes = 0;
  double reach = 0;
  for (std::size_t i = 0; i < depths.size(); ++i) {
    votes += model.sides[i];
    reach += model.sides[i] * depths[i].phase[1];
  }
  return (votes != 0 ? votes : reach) < 0 ? -1 : 1;
}

void check_model(const PhaseModel& model, const std::vector<Fringe>& depths, double last_depth) {
  const std::size_t agreeing = model.agreeing(depths, 1) + model.agreeing(depths, -1);
  // Any two depths agree, so among more of them it takes three.
  if (agreeing < std::min<std::size_t>(depths.size(), 3) || 3 * agreeing < 2 * depths.size()) {
    throw bad_settings(
        "no one resampling and dispersion fit the {} depths. Do the lines show a single mirror, "
        "short of the last bin?",
        depths.size());
  }
  if (std::sqrt(model.wavenumber_variance) * last_depth > kVisibleError) {
    throw bad_settings(
        "the mirror's depths are too close together, or too weak, to tell resampling from "
        "dispersion. Record it at depths further apart");
  }
}

}  // namespace

MirrorFit fit_mirror(const MirrorFringes& fringes, MirrorSides sides) {
  const PolynomialBasis& basis = fringes.basis;
  if (fringes.depths.size() < 2) {
    throw bad_settings(
        "the mirror is clear at one depth only, which cannot tell resampling from dispersion. "
        "Record it at two depths or more");
  }
  const double last_depth = basis.fit(pixel_polynomial_curve({0, kPi}, basis.samples()), 1)[1];
  const PhaseModel one = best_model(fringes, MirrorSides::one);
  const PhaseModel both = best_model(fringes, MirrorSides::both);
  constexpr double kClearLead = 1.5;
  bool guessed = false;
  if (std::abs(one.cost - both.cost) >= kClearLead) {
    const bool crossed = both.cost < one.cost;
    const MirrorSides shown = crossed ? MirrorSides::both : MirrorSides::one;
    if (sides != MirrorSides::unknown && sides != shown) {
      throw bad_settings("--sides: these depths show that the mirror {} zero delay",
                         crossed ? "crossed" : "did not cross");
    }
    sides = shown;
  } else if (sides == MirrorSides::unknown) {
    guessed =
        std::sqrt(shape_distance(one.wavenumber, both.wavenumber)) * last_depth > kVisibleError / 2;
    // One side is the usual practice, so a guess at both needs a good reason.
    const bool take_both =
        guessed && 2 * distance_from_grating(both, basis) < distance_from_grating(one, basis);
    sides = take_both ? MirrorSides::both : MirrorSides::one;
  }
  const PhaseModel& model = sides == MirrorSides::both ? both : one;
  check_model(model, fringes.depths, last_depth);

  // The dispersion is fitted again, to make up for the wavenumbers' terms that were dropped.
  const Curve wavenumbers = rising_wavenumbers(model, basis);
  const Terms kept = basis.fit(wavenumbers, kFringeOrder);
  Terms dispersion(kFringeOrder + 1);
  double total = 0;
  for (std::size_t i = 0; i < fringes.depths.size(); ++i) {
    const Fringe& fringe = fringes.depths[i];
    const double weight = model.trust(fringe, model.sides[i]) / fringe.variance;
    for (int n = 2; n <= kFringeOrder; ++n)
      dispersion[n] += weight * model.sides[i] * (fringe.phase[n] - fringe.phase[1] * kept[n]);
    total += weight;
  }
  for (double& term : dispersion) term *= main_side(model, fringes.depths) / total;
  return {wavenumbers, basis.curve(significant(dispersion, 1 / total)), sides, guessed};
}

}  // namespace spectrad
