// A frame's part in the result of its place: repeats, mask and projection.
#pragma once

#include <cfloat>

#include "pipeline/combine/moments.hpp"

namespace spectrad {

/// Folds one frame's rows into an output's running sums. The place's last frame finishes them.
struct Folding {
  MomentSource source;
  Output output;
  int rows;
  Repeats repeats;
  Projection projection;
  int repeat;  ///< Of this frame, from 0.
  bool ends_place;
  /// Three planes of rows x bins. Their size does not depend on the number of repeats.
  float* sums;
  /// Where a projection goes, still linear. If it is null, that is the output's one row.
  float* picture_row;
};

inline constexpr int kSumPlanes = 3;

/// One value's way through the repeats. Returns the linear result if the frame ends its place.
template <Repeats kRepeats>
SPECTRAD_HOST_DEVICE Complex fold(const Folding& folding, int row, int column, Moments now) {
  const Output& output = folding.output;
  if constexpr (kRepeats == Repeats::each) {
    return masked(output, now.power, value_of(output.value, now.power, {now.re, now.im}));
  } else {
    const std::size_t plane = static_cast<std::size_t>(folding.rows) * output.bins;
    float* const sums = folding.sums + static_cast<std::size_t>(row) * output.bins + column;
    const bool first = folding.repeat == 0;
    const float weight = reciprocal(folding.repeat + 1.0F);
    // Memory traffic is what this costs, so a plane that nothing needs is left alone.
    const bool needs_power = kRepeats == Repeats::mean || output.mask_power > 0;
    const bool needs_pair = kRepeats != Repeats::mean || output.value != ValueKind::magnitude;
    float power = first || !needs_power ? 0 : sums[0];
    float a = first || !needs_pair ? 0 : sums[plane];
    float b = first || !needs_pair ? 0 : sums[2 * plane];

    power += weight * (now.power - power);
    if constexpr (kRepeats == Repeats::mean) {
      a += weight * (now.re - a);
      b += weight * (now.im - b);
    } else if constexpr (kRepeats == Repeats::deviation) {
      // Welford's method: a is the mean magnitude, and b the sum of squared deviations from it.
      const float step = square_root(now.power) - a;
      a += weight * step;
      b += (1 - weight) * step * step;
    } else {
      // a is the previous magnitude. 1 - 2xy / (x^2 + y^2) is summed as (x - y)^2 / (x^2 + y^2),
      // which stays accurate near 0.
      const float level = square_root(now.power);
      const float both = a * a + level * level;
      if (!first && !(both < FLT_MIN)) b += (level - a) * (level - a) * reciprocal(both);
      a = level;
    }

    if (!folding.ends_place) {
      if (needs_power) sums[0] = power;
      if (needs_pair) {
        sums[plane] = a;
        sums[2 * plane] = b;
      }
      return {};
    }
    if constexpr (kRepeats == Repeats::mean) {
      return masked(output, power, value_of(output.value, power, {a, b}));
    } else if constexpr (kRepeats == Repeats::deviation) {
      return masked(output, power, {square_root(weight * b), 0});
    } else {
      return masked(output, power, {b * reciprocal(folding.repeat), 0});
    }
  }
}

/// Joins two parts of a row's projection. Values are never negative, so 0 is the empty part. NaN
/// passes through.
SPECTRAD_HOST_DEVICE float project(Projection projection, float a, float b) {
  if (projection == Projection::mean) return a + b;
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}

/// `joined` is project() of all the row's values.
SPECTRAD_HOST_DEVICE void store_projection(const Folding& folding, int row, float joined) {
  const float value =
      folding.projection == Projection::mean ? joined / folding.output.bins : joined;
  if (folding.picture_row != nullptr) {
    folding.picture_row[row] = value;
  } else {
    store_value(folding.output, 0, row, {value, 0});
  }
}

/// Calls `action` with what the source holds and with the repeats, as compile-time constants.
template <class Action>
void with_variant(const Folding& folding, Action action) {
  with_holding(folding.source, [&](auto holds) {
    using R = Repeats;
    switch (folding.repeats) {
      case R::each: return action(holds, std::integral_constant<R, R::each>{});
      case R::mean: return action(holds, std::integral_constant<R, R::mean>{});
      case R::deviation: return action(holds, std::integral_constant<R, R::deviation>{});
      case R::decorrelation: return action(holds, std::integral_constant<R, R::decorrelation>{});
    }
  });
}

}  // namespace spectrad
