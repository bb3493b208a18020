// Complex arithmetic that every engine shares.
#pragma once

#include "pipeline/host_device.hpp"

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

SPECTRAD_HOST_DEVICE float magnitude(Complex z) {
  const float power = z.re * z.re + z.im * z.im;
#ifdef __CUDA_ARCH__
  float root;  // One instruction, within two units in the last place.
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(power));
  return root;
#else
  return __builtin_sqrtf(power);
#endif
}

struct BinPair {
  float at_k;
  float at_half_less_k;
};

/// A real line of M samples takes an FFT of M/2 points: Z, of its even samples plus i times its odd
/// ones. Z[k], Z[M/2 - k] and exp(-2 pi i k / M) then give two of the line's magnitudes.
SPECTRAD_HOST_DEVICE BinPair split_bins(Complex z, Complex mirror, Complex twiddle) {
  const Complex even{z.re + mirror.re, z.im - mirror.im};
  const Complex odd{z.im + mirror.im, mirror.re - z.re};
  const Complex sum{even.re + odd.re * twiddle.re - odd.im * twiddle.im,
                    even.im + odd.re * twiddle.im + odd.im * twiddle.re};
  return {0.5F * magnitude(sum), 0.5F * magnitude({2 * even.re - sum.re, 2 * even.im - sum.im})};
}

}  // namespace spectrad
