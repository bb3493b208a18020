#include "offline/calibration/removed_peaks.hpp"

#include <algorithm>
#include <cmath>

#include "offline/calibration/clutter.hpp"
#include "offline/pictures/picture.hpp"

namespace spectrad {
namespace {

/// Returns each bin's power, averaged over the lines.
std::vector<float> mean_power(const Fringes& fringes, const Curve& phase) {
  std::vector<float> power(fringes.bins());
  const Fringes::Values picture = fringes.picture(phase);
  for (std::size_t i = 0; i < picture.size(); ++i)
    power[i % power.size()] += std::norm(picture[i]) / static_cast<float>(fringes.size());
  return power;
}

/// The first bin past the light source's own shape and drift, which every background is meant to
/// remove. `rest` is what this one leaves of the lines.
int end_of_source(const Fringes& background, const Fringes& rest) {
  const std::vector<float> power = mean_power(background, {});
  int end = Clutter(rest.picture({}), rest.bins()).end_of_drift();
  while (end + 1 < background.bins() && power[end + 1] < power[end]) ++end;
  return end;
}

/// Whether the power falls to a tenth on both sides of the bin, before it rises any higher. The
/// ripples of a blurred peak do not.
bool is_prominent(const std::vector<float>& power, int bin) {
  const auto falls = [&](const auto& next, const auto& end) {
    const auto stop = std::find_if(
        next, end, [&](float other) { return other > power[bin] || other < power[bin] / 10; });
    return stop == end || *stop < power[bin];
  };
  return falls(power.begin() + bin + 1, power.end()) && falls(power.rend() - bin, power.rend());
}

}  // namespace

std::vector<RemovedPeak> find_removed_peaks(const Channels& channels,
                                            const std::vector<Curve>& backgrounds,
                                            const Tuning& tuning) {
  constexpr int kMaxLines = 256;
  // The camera's fixed pattern is noise at every depth, which does not reach this by chance.
  constexpr double kOverFloor = 50;
  // Float32 resolves no more, and the mean of a single line leaves nothing at all.
  constexpr double kLeastShare = 1e-12;
  std::vector<RemovedPeak> peaks;
  for (std::size_t channel = 0; channel < backgrounds.size(); ++channel) {
    const LineSet lines = channels[channel].spread(kMaxLines);
    const Fringes background(LineSet(backgrounds[channel]), tuning);
    const Fringes rest(lines.minus(backgrounds[channel]), tuning);
    const int first = end_of_source(background, rest);
    const auto power_of = [&](Fringes fringes) {
      // A dispersion would spread the source's shape over the first depths.
      fringes.blank({{0, first}}, {}, 0);
      return mean_power(fringes, tuning.phase);
    };
    const std::vector<float> removed = power_of(background);
    const std::vector<float> before = power_of({lines, tuning});
    const std::vector<float> after = power_of(rest);
    const double least = kOverFloor * quantile(removed, 0.3);
    for (int bin = first; bin < static_cast<int>(removed.size()); ++bin) {
      if (removed[bin] <= least || before[bin] < 2 * after[bin] || !is_prominent(removed, bin))
        continue;
      const double share = std::max(kLeastShare, double{after[bin]} / before[bin]);
      peaks.push_back({static_cast<int>(channel), bin, -10 * std::log10(share)});
    }
  }
  return peaks;
}

}  // namespace spectrad
