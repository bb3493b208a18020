#include "offline/calibration/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/errors.hpp"
#include "offline/calibration/clutter.hpp"
#include "offline/calibration/line_transform.hpp"
#include "pipeline/steps/dispersion.hpp"
#include "pipeline/steps/window.hpp"

namespace spectrad {
namespace {

/// Recovers the light source's shape without its fringes, by a Gaussian blur mirrored at the ends.
Curve smoothed(const Curve& curve) {
  const int last = static_cast<int>(curve.size()) - 1;
  const double deviation = last / 64.0;
  const int radius = static_cast<int>(4 * deviation);
  const Curve weights = make_window(WindowKind::gaussian, 2 * radius, deviation);
  Curve smooth(curve.size());
  for (int m = 0; m <= last; ++m) {
    double total = 0;
    for (int tap = 0; tap < 2 * radius; ++tap) {
      smooth[m] += weights[tap] * curve[last - std::abs(last - std::abs(m + tap - radius))];
      total += weights[tap];
    }
    smooth[m] /= total;
  }
  return smooth;
}

/// Rounds to the four digits that will be printed.
double rounded(double value) {
  return std::stod(fmt::format("{:.3e}", value));
}

/// How much sharper lines are under one phase than under another.
struct Gain {
  Gain(const std::vector<double>& before, const std::vector<double>& after) {
    const auto lines = static_cast<double>(before.size());
    const double base = std::accumulate(before.begin(), before.end(), 0.0) / lines;
    if (base == 0) return;
    const double rise = std::accumulate(after.begin(), after.end(), 0.0) / lines - base;
    double squares = 0;
    for (std::size_t i = 0; i < before.size(); ++i)
      squares += std::pow(after[i] - before[i] - rise, 2);
    factor = 1 + rise / base;
    standard_error = std::sqrt(squares) / lines / base;
  }

  /// Whether the gain is at least `least`, and beyond chance. Chance never doubles sharpness,
  /// so a doubling counts even on too few lines for a standard error.
  bool is_real(double least) const {
    return factor > 2 || (factor >= least && factor - 1 > 4 * standard_error);
  }

  double factor = 1;
  double standard_error = 0;
};

/// Splits the lines into two sets, in blocks, because neighbours share their speckle. A single line
/// has to serve in both.
std::array<Fringes, 2> split_in_two(const Fringes& fringes) {
  if (fringes.size() == 1) return {fringes, fringes};
  const int block = std::max(1, fringes.size() / 32);
  std::array<std::vector<int>, 2> lines;
  for (int line = 0; line < fringes.size(); ++line) lines[line / block % 2].push_back(line);
  return {fringes.select(lines[0]), fringes.select(lines[1])};
}

/// A dispersion that was fitted to half of the lines, and how it did on the others.
struct Focus {
  Dispersion dispersion;
  Curve phase;
  int checked_lines;
  double sharpness;
  Gain over_settings;
  bool shows_something;
};

Focus fit_and_check(const Fringes& fringes, const Tuning& tuning, const OnProgress& on_progress) {
  const auto [fitted, checked] = split_in_two(fringes);
  const Dispersion exact = find_dispersion(fitted, on_progress);
  const Dispersion found{rounded(exact.a2), rounded(exact.a3)};
  const int samples = fringes.samples();
  const Curve phase = dispersion_phase(found.a2, found.a3, samples);

  FocusMeter meter(checked, 2);
  const std::vector<double> focused = meter.of_lines(phase);
  // Noise looks the same in any focus, while a sample fades if its peaks are spread over 64 bins.
  const double defocus = std::min(64, samples / 4) * kPi / std::pow(samples, 2);
  const Gain over_blur(meter.of_lines(dispersion_phase(found.a2 + defocus, found.a3, samples)),
                       focused);
  // A few lines of noise can gain a tenth by chance, and their standard error says little.
  const double least = 1.05 + 8 / std::sqrt(checked.size() * checked.bins());
  return {found,
          phase,
          checked.size(),
          std::accumulate(focused.begin(), focused.end(), 0.0) / checked.size(),
          Gain(meter.of_lines(tuning.phase), focused),
          over_blur.is_real(least)};
}

/// Blanks all but the depths to judge, and returns those.
DepthRange keep_depths(Fringes& fringes, const std::optional<DepthRange>& given) {
  const Clutter clutter(fringes.picture({}), fringes.bins());
  const DepthRange kept = given.value_or(DepthRange{clutter.end_of_drift(), fringes.bins()});
  fringes.blank({{0, kept.first}, {kept.end, fringes.bins()}}, {}, clutter.noise_power());
  return kept;
}

/// Blanks the fixed reflections that are in focus under `phase`, and adds them to `blanked`.
/// Returns whether there were any.
bool blank_fixed_reflections(Fringes& fringes, const Curve& phase,
                             std::vector<DepthRange>& blanked) {
  const Clutter clutter(minus_median(fringes.picture(phase), fringes.bins()), fringes.bins());
  const std::vector<DepthRange> found = clutter.fixed_reflections();
  fringes.blank(found, phase, clutter.noise_power());
  blanked.insert(blanked.end(), found.begin(), found.end());
  return !found.empty();
}

/// A mirror that stands still differs from a stray reflection only in its strength.
bool is_as_bright_as_a_mirror(const Fringes& fringes, const Curve& phase, const Curve& light) {
  constexpr double kMinModulation = 0.08;
  constexpr double kMinPowerOverNoise = 3000;
  const Clutter clutter(fringes.picture(phase), fringes.bins());
  const Curve weights = make_window(WindowKind::hann, static_cast<int>(light.size()));
  const double level = std::inner_product(light.begin(), light.end(), weights.begin(), 0.0) /
                       std::accumulate(weights.begin(), weights.end(), 0.0);
  // Under a Hann window, a fringe peaks at its amplitude times a quarter of the samples.
  const double amplitude = std::sqrt(clutter.peak_power()) * 4 / fringes.samples();
  return amplitude > kMinModulation * std::abs(level) &&
         clutter.peak_power() > kMinPowerOverNoise * clutter.noise_power();
}

/// Finds the sample in lines and brings it into focus.
class SampleSearch {
 public:
  SampleSearch(const LineSet& lines, const Tuning& tuning, const std::optional<DepthRange>& depths,
               const OnProgress& on_progress)
      : lines_(lines.spread(std::max(8, (1 << 21) / lines.samples()))),
        tuning_(tuning),
        depths_(depths),
        on_progress_(on_progress) {}

  /// Looks for a sample that differs from line to line, so that its fringes are not in the mean.
  std::optional<Calibration> moving(const Curve& mean) const {
    constexpr int kMaxSearches = 3;
    Calibration result;
    Fringes fringes(lines_.minus_fitted(mean), tuning_);
    result.depths = keep_depths(fringes, depths_);
    blank_fixed_reflections(fringes, {}, result.fixed_reflections);
    // A reflection with a dispersion of its own is narrow only once a search has focused on it.
    for (int search = 0; search < kMaxSearches; ++search) {
      const Focus focus = fit_and_check(fringes, tuning_, on_progress_);
      if (!focus.shows_something) break;
      if (!blank_fixed_reflections(fringes, focus.phase, result.fixed_reflections))
        return with_focus(result, focus);
    }
    return std::nullopt;
  }

  /// Looks for a mirror that stands still, or only vibrates.
  std::optional<Calibration> still(const Curve& light) const {
    Calibration result;
    Fringes fringes(lines_.minus_fitted(light), tuning_);
    result.depths = keep_depths(fringes, depths_);
    const Focus focus = fit_and_check(fringes, tuning_, on_progress_);
    if (!focus.shows_something) return std::nullopt;
    // Whoever gives the depths knows that the sample is there, however faint.
    if (!depths_ && !is_as_bright_as_a_mirror(fringes, focus.phase, light)) return std::nullopt;
    return with_focus(result, focus);
  }

 private:
  static Calibration with_focus(Calibration result, const Focus& focus) {
    constexpr double kLeastGain = 1.01;
    result.checked_lines = focus.checked_lines;
    result.focused_sharpness = focus.sharpness;
    result.gain = focus.over_settings.factor;
    result.gain_error = focus.over_settings.standard_error;
    if (focus.over_settings.is_real(kLeastGain)) result.dispersion = focus.dispersion;
    return result;
  }

  LineSet lines_;
  const Tuning& tuning_;
  std::optional<DepthRange> depths_;
  const OnProgress& on_progress_;
};

/// Returns the best of what `search` finds in each channel. They share the instrument's dispersion,
/// and the channel that shows the sample most clearly measures it best.
template <class Search>
std::optional<Calibration> sharpest_of(std::size_t channels, Search search) {
  std::optional<Calibration> best;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    std::optional<Calibration> found = search(channel);
    if (!found || (best && found->focused_sharpness <= best->focused_sharpness)) continue;
    found->channel = static_cast<int>(channel);
    best = std::move(found);
  }
  return best;
}

bool lowers_floor(SharpnessMeter& meter, const Tuning& changed, const Tuning& present) {
  return quantile(meter.decibels(changed), 0.5) < quantile(meter.decibels(present), 0.5) - 0.5;
}

/// Whether a change of background makes the picture sharper, or lowers its floor.
bool is_cleaner(SharpnessMeter& meter, const Tuning& changed, const Tuning& present) {
  return meter.sharpness(changed) > 1.01 * meter.sharpness(present) ||
         lowers_floor(meter, changed, present);
}

/// Whether the backgrounds would remove a peak that the curve of `present` leaves.
bool removes_more(Channels channels, std::vector<Curve> backgrounds, const Tuning& present) {
  const std::vector<Curve> curves = split_background(
      present.background_curve, channels.front().samples(), static_cast<int>(channels.size()));
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    channels[channel] = channels[channel].minus(curves[channel]);
    Curve& change = backgrounds[channel];
    std::transform(change.begin(), change.end(), curves[channel].begin(), change.begin(),
                   std::minus<>());
  }
  return !find_removed_peaks(channels, backgrounds, present).empty();
}

}  // namespace

std::optional<Calibration> calibrate_lines(const Channels& channels, const Tuning& tuning,
                                           const std::optional<DepthRange>& depths,
                                           const OnProgress& on_progress) {
  // The mean of fewer lines would put a strong ghost of each into all the others.
  constexpr int kMinLinesForMean = 16;
  std::vector<SampleSearch> searches;
  std::vector<Curve> backgrounds;
  for (const LineSet& lines : channels) {
    searches.emplace_back(lines, tuning, depths, on_progress);
    backgrounds.push_back(lines.mean());
  }
  std::optional<Calibration> result = sharpest_of(channels.size(), [&](std::size_t channel) {
    return searches[channel].moving(backgrounds[channel]);
  });
  const bool mean_holds_sample = !result || channels[result->channel].size() < kMinLinesForMean;
  if (mean_holds_sample)
    std::transform(backgrounds.begin(), backgrounds.end(), backgrounds.begin(), smoothed);
  if (!result) {
    result = sharpest_of(channels.size(), [&](std::size_t channel) {
      return searches[channel].still(backgrounds[channel]);
    });
  }
  if (!result) return result;
  result->background_is_smoothed = mean_holds_sample;

  Tuning focused = tuning;
  if (const auto& found = result->dispersion)
    focused.phase = dispersion_phase(found->a2, found->a3, static_cast<int>(tuning.window.size()));
  Tuning proposed = focused;
  proposed.background = Background::curve;
  proposed.background_curve.clear();
  for (const Curve& curve : backgrounds)
    proposed.background_curve.insert(proposed.background_curve.end(), curve.begin(), curve.end());

  SharpnessMeter meter(channels, tuning, result->depths);
  // A background that is only as good as the settings' own is no reason for a change by itself.
  const bool is_better = tuning.background == Background::none ||
                         is_cleaner(meter, proposed, focused) ||
                         (result->dispersion && !is_cleaner(meter, focused, proposed));
  // Erasing a cover glass makes the lines sharper too, so only the floor can justify that.
  result->spares_peak = is_better && tuning.background == Background::curve &&
                        !lowers_floor(meter, proposed, focused) &&
                        removes_more(channels, backgrounds, focused);
  // Reference lines follow the source's drift, which no curve can.
  if (is_better && !result->spares_peak && !tuning.mean_lines) {
    result->backgrounds = backgrounds;
    result->removed_peaks = find_removed_peaks(channels, backgrounds, proposed);
  } else {
    proposed = focused;
  }
  // What the background removes may be sharp peaks too, but they are not the sample's.
  Tuning unfocused = proposed;
  unfocused.phase = tuning.phase;
  result->sharpness_before = std::min(meter.sharpness(tuning), meter.sharpness(unfocused));
  result->sharpness_after = meter.sharpness(proposed);
  result->levels = choose_levels(meter.decibels(proposed));
  return result;
}

}  // namespace spectrad
