// Finds how far a repeat has moved in depth, from its profile: the root mean square of each bin
// over the frame's lines. A phase ramp in the window then moves it back.
#pragma once

#include "pipeline/steps/projection.hpp"

namespace spectrad {

inline constexpr int kMostShift = 256;
/// So many points with no weight lie around a smoothed profile, which spares its readers a test.
inline constexpr int kProfileMargin = kMostShift + 4 * 32;

/// One column of a smoothed profile.
struct alignas(8) ProfilePoint {
  float level;  ///< Less a constant near the levels, without which sums would lose a faint ripple.
  float weight;
};

/// One frame's way from its profile to its ramp.
struct Alignment {
  const float* profile;
  int columns;    ///< Of a profile.
  int first_bin;  ///< Of its column 0.
  int fft_size;
  int zero_bins;  ///< So many bins around zero delay hold the source's own shape, which never
                  ///< moves.
  int max_shift;
  bool is_first;  ///< The frame starts a place, so the others will be moved onto it.
  /// The smoothed profiles of the place's first frame and of this one.
  ProfilePoint* first;
  ProfilePoint* latest;
  const Complex* phasors;  ///< window x exp(-i phase)
  Complex* ramped;         ///< Those times the ramp.
  int samples;

  /// The whole shifts that are tried. There is one more at each end, for the parabola.
  SPECTRAD_HOST_DEVICE int lags() const { return 2 * max_shift + 3; }
  SPECTRAD_HOST_DEVICE int shift_of(int lag) const { return lag - max_shift - 1; }
};

/// Columns fade out towards the profile's ends and towards zero delay, where no edge must count.
SPECTRAD_HOST_DEVICE float column_weight(const Alignment& alignment, int column) {
  const auto least = [](int a, int b) { return a < b ? a : b; };
  const int bin = alignment.first_bin + column;
  const int delay = bin < 0 ? -bin : bin;
  const int from_zero = least(delay, alignment.fft_size - delay) - alignment.zero_bins;
  const int inside = least(least(column, alignment.columns - 1 - column) - 1, from_zero);
  return 0.25F * static_cast<float>(clamped(inside, 0, 4));
}

/// A profile has a value at whole bins only. Smoothing removes the detail that would alias.
SPECTRAD_HOST_DEVICE void smooth_column(const Alignment& alignment, int column) {
  const auto at = [&](int offset) {
    return alignment.profile[clamped(column + offset, 0, alignment.columns - 1)];
  };
  const float level = (at(-2) + at(2) + 4 * (at(-1) + at(1)) + 6 * at(0)) / 16;
  (alignment.is_first ? alignment.first : alignment.latest)[column] = {
      level - alignment.profile[alignment.columns / 2], column_weight(alignment, column)};
}

/// The sums of Pearson's coefficient between the two profiles at one shift. Unlike a plain
/// cross-correlation, it does not favour the shift at which they overlap most.
struct Correlation {
  /// Sums every `step`-th column from `start` on. It reads into the profiles' margins.
  SPECTRAD_HOST_DEVICE Correlation(const Alignment& alignment, int lag, int start, int step) {
    const int batches = (alignment.columns + 4 * step - 1) / (4 * step);
    // Each lag begins at another batch, so a GPU's warps fetch all of the profiles at once.
    int batch = lag % batches;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int done = 0; done < batches; ++done, batch = batch + 1 < batches ? batch + 1 : 0) {
      const int column = start + batch * 4 * step;
      const ProfilePoint* first = alignment.first + column;
      const ProfilePoint* latest = alignment.latest + (column + alignment.shift_of(lag));
      for (int i = 0; i < 4; ++i, first += step, latest += step) add(*first, *latest);
    }
  }

  SPECTRAD_HOST_DEVICE void add(ProfilePoint a, ProfilePoint b) {
    const float weight = a.weight * b.weight;
    sums[kWeight] += weight;
    sums[kA] += weight * a.level;
    sums[kB] += weight * b.level;
    sums[kAA] += weight * a.level * a.level;
    sums[kBB] += weight * b.level * b.level;
    sums[kAB] += weight * a.level * b.level;
  }

  /// It is 0 for a flat profile, and for an overlap so short that anything would match.
  SPECTRAD_HOST_DEVICE float coefficient() const {
    constexpr float kShortestOverlap = 8;
    if (sums[kWeight] < kShortestOverlap) return 0;
    const float mean_a = sums[kA] * reciprocal(sums[kWeight]);
    const float mean_b = sums[kB] * reciprocal(sums[kWeight]);
    const float spread =
        square_root(sums[kAA] - mean_a * sums[kA]) * square_root(sums[kBB] - mean_b * sums[kB]);
    return spread > FLT_MIN ? (sums[kAB] - mean_a * sums[kB]) * reciprocal(spread) : 0;
  }

  enum { kWeight, kA, kB, kAA, kBB, kAB, kSums };
  float sums[kSums]{};
};

/// Returns the shift in bins, from the coefficient at each lag. Profiles that match at no shift, as
/// those of noise, give 0.
SPECTRAD_HOST_DEVICE float best_shift(const Alignment& alignment, const float* coefficients) {
  constexpr float kLeastMatch = 0.7F;
  int best = alignment.lags() / 2;
  float peak = coefficients[best];
  for (int lag = 1; lag < alignment.lags() - 1; ++lag) {
    if (coefficients[lag] > peak) peak = coefficients[best = lag];
  }
  const float before = coefficients[best - 1];
  const float after = coefficients[best + 1];
  if (!(peak >= kLeastMatch)) return 0;
  const float bend = 2 * peak - before - after;
  const float shift =
      alignment.shift_of(best) + (bend > FLT_MIN ? (after - before) * reciprocal(2 * bend) : 0);
  const auto limit = static_cast<float>(alignment.max_shift);
  return fminf(fmaxf(shift, -limit), limit);
}

/// Bin k of the ramped line is bin k + shift of the line.
SPECTRAD_HOST_DEVICE Complex ramp_at(const Alignment& alignment, int sample, float shift) {
  const float turns = shift * sample * reciprocal(alignment.fft_size);
  const float angle = -6.28318531F * (turns - rintf(turns));
#ifdef __CUDA_ARCH__
  return {__cosf(angle), __sinf(angle)};  // These are within 4e-7 for such angles.
#else
  return {cosf(angle), sinf(angle)};
#endif
}

}  // namespace spectrad
