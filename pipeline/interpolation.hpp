// Reading a line between its samples.
#pragma once

#include "pipeline/host_device.hpp"

namespace spectrad {

enum class Interpolation { none, linear, cubic };

/// A place between two samples. One float would lose the fraction on a long line.
struct alignas(8) Position {
  int index;
  float fraction;
};

/// Repeats a line's first sample once before it and its last twice after it, for the outer taps.
SPECTRAD_HOST_DEVICE void repeat_end_samples(float* values, int samples, int components) {
  const int count = samples * components;
  for (int part = 0; part < components; ++part) {
    const float last = values[count - components + part];
    values[part - components] = values[part];
    values[count + part] = last;
    values[count + components + part] = last;
  }
}

/// `tap(i)` gives sample i, for i from -1 to samples + 1. The cubic is Catmull-Rom, written in
/// differences so that a large offset costs no precision.
template <Interpolation kInterpolation, class Tap>
SPECTRAD_HOST_DEVICE float interpolate(Position at, Tap tap) {
  const float f = at.fraction;
  const float here = tap(at.index);
  const float next = tap(at.index + 1) - here;
  if constexpr (kInterpolation == Interpolation::linear) {
    return here + f * next;
  } else {
    const float before = tap(at.index - 1);
    const float second_difference = before - here + next;
    const float third_difference = tap(at.index + 2) - before - 3 * next;
    return here + f * (next + (0.5F * f - 0.5F) * (second_difference + f * third_difference));
  }
}

}  // namespace spectrad
