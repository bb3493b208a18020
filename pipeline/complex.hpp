// Complex arithmetic that every engine shares.
#pragma once

#include <cfloat>
#include <cmath>

#include "common/base/host_device.hpp"

namespace spectrad {

struct alignas(8) Complex {
  float re;
  float im;
};

SPECTRAD_HOST_DEVICE Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

SPECTRAD_HOST_DEVICE Complex operator*(float a, Complex b) {
  return {a * b.re, a * b.im};
}

SPECTRAD_HOST_DEVICE Complex operator+(Complex a, Complex b) {
  return {a.re + b.re, a.im + b.im};
}

SPECTRAD_HOST_DEVICE Complex operator-(Complex a, Complex b) {
  return {a.re - b.re, a.im - b.im};
}

SPECTRAD_HOST_DEVICE Complex conjugate(Complex z) {
  return {z.re, -z.im};
}

SPECTRAD_HOST_DEVICE float power_of(Complex z) {
  return z.re * z.re + z.im * z.im;
}

SPECTRAD_HOST_DEVICE float square_root(float power) {
#ifdef __CUDA_ARCH__
  float root;  // One instruction, within two units in the last place.
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(power));
  return root;
#else
  return __builtin_sqrtf(power);
#endif
}

SPECTRAD_HOST_DEVICE float not_a_number() {
#ifdef __CUDA_ARCH__
  return __uint_as_float(0x7fffffff);
#else
  return __builtin_nanf("");
#endif
}

/// NaN passes through.
SPECTRAD_HOST_DEVICE float higher_of(float a, float b) {
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}

/// For a normal x.
SPECTRAD_HOST_DEVICE float reciprocal(float x) {
#ifdef __CUDA_ARCH__
  float inverse;  // One instruction, within one unit in the last place.
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  return inverse;
#else
  return 1 / x;
#endif
}

/// In radians. Zero has the angle 0, whatever the signs of its parts.
SPECTRAD_HOST_DEVICE float angle_of(Complex z) {
#ifdef __CUDA_ARCH__
  // CUDA's atan2f() branches, which makes a kernel with a hundred of them slow to run and to
  // compile. This is the minimax polynomial for the first octant, within 4e-8, and then
  // reflections.
  constexpr float kQuarterTurn = 1.57079633F;
  const bool is_steep = fabsf(z.im) > fabsf(z.re);
  const float longer = fabsf(is_steep ? z.im : z.re);
  const float tangent =
      fabsf(is_steep ? z.re : z.im) * reciprocal(longer < FLT_MIN ? FLT_MIN : longer);
  const float square = tangent * tangent;
  float series = -0.004054567F;
  series = fmaf(series, square, 0.0218629576F);
  series = fmaf(series, square, -0.0559123272F);
  series = fmaf(series, square, 0.0964219745F);
  series = fmaf(series, square, -0.139086296F);
  series = fmaf(series, square, 0.199465657F);
  series = fmaf(series, square, -0.333298608F);
  series = fmaf(series, square, 0.999999336F);
  const float acute = is_steep ? kQuarterTurn - tangent * series : tangent * series;
  return copysignf(z.re < 0 ? 2 * kQuarterTurn - acute : acute, z.im);
#else
  return z.re == 0 && z.im == 0 ? 0 : atan2f(z.im, z.re);
#endif
}

SPECTRAD_HOST_DEVICE float magnitude(Complex z) {
  return square_root(power_of(z));
}

struct BinPair {
  Complex at_k;
  Complex at_half_less_k;
};

/// A real line of M samples takes an FFT of M/2 points: Z, of half its even samples plus i times
/// half its odd ones. Z[k], Z[M/2 - k] and exp(-2 pi i k / M) then give two of the line's bins.
SPECTRAD_HOST_DEVICE BinPair split_bins(Complex z, Complex mirror, Complex twiddle) {
  const Complex even{z.re + mirror.re, z.im - mirror.im};
  const Complex odd{z.im + mirror.im, mirror.re - z.re};
  const Complex sum{even.re + odd.re * twiddle.re - odd.im * twiddle.im,
                    even.im + odd.re * twiddle.im + odd.im * twiddle.re};
  return {sum, conjugate({2 * even.re - sum.re, 2 * even.im - sum.im})};
}

/// Does what split_bins() does for bin M/4, which is its own mirror.
SPECTRAD_HOST_DEVICE Complex middle_bin(Complex z) {
  return 2 * conjugate(z);
}

}  // namespace spectrad
