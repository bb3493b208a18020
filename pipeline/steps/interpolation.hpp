// Reading a line between its samples.
#pragma once

#include "common/base/host_device.hpp"

namespace spectrad {

enum class Interpolation { none, linear, cubic };

/// A place between two samples. One float would lose the fraction on a long line.
struct alignas(8) Position {
  int index;
  float fraction;
};

/// Repeats a line's first sample once before it and its last twice after it, for the outer taps.
inline void repeat_end_samples(float* values, int samples, int components) {
  const int count = samples * components;
  for (int part = 0; part < components; ++part) {
    const float last = values[count - components + part];
    values[part - components] = values[part];
    values[count + part] = last;
    values[count + components + part] = last;
  }
}

/// a b + c. Other kinds of number overload it.
SPECTRAD_HOST_DEVICE float multiply_add(float a, float b, float c) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, c);
#else
  return a * b + c;  // fmaf() is slow on a CPU that has no such instruction.
#endif
}

/// The value at the fraction `f` of the way from `tap(0)` to `tap(1)`. The cubic is Catmull-Rom,
/// which also reads taps -1 and 2. It is written in differences, so that a large offset costs no
/// precision.
template <Interpolation kInterpolation, class Real, class Tap>
SPECTRAD_HOST_DEVICE Real interpolate(Real f, Tap tap) {
  const Real here = tap(0);
  const Real next = tap(1) - here;
  if constexpr (kInterpolation == Interpolation::linear) {
    return multiply_add(f, next, here);
  } else {
    const Real before = tap(-1);
    const Real second_difference = before - here + next;
    const Real third_difference = multiply_add(-3.0F, next, tap(2) - before);
    const Real bend = multiply_add(f, third_difference, second_difference);
    return multiply_add(f, multiply_add(multiply_add(0.5F, f, -0.5F), bend, next), here);
  }
}

/// Interpolates with a `tap` that counts from the line's start, from -1 to samples + 1.
template <Interpolation kInterpolation, class Tap>
SPECTRAD_HOST_DEVICE float interpolate_at(Position at, Tap tap) {
  return interpolate<kInterpolation>(at.fraction, [&](int i) { return tap(at.index + i); });
}

}  // namespace spectrad
