// What is done to a line, and the formulas that every engine shares.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pipeline/samples.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

enum class Background { none, line_mean, frame_mean, curve };
enum class Interpolation { none, linear, cubic };

/// A place between two samples. One float would lose the fraction on a long line.
struct alignas(8) Position {
  int index;
  float fraction;
};

struct alignas(8) Complex {
  float re;
  float im;
};

/// A flat description of the work, cheap to pass to a kernel by value. It owns nothing.
struct Steps {
  int lines;
  int samples;
  int components;  ///< 2 for I/Q input, else 1.
  int line_bytes;
  SampleFormat format;
  int shift;

  Background background;
  Interpolation interpolation;
  bool complex;  ///< I/Q input, dispersion or an odd size. Otherwise see split_bins().
  int fft_size;

  int first_bin;
  int columns;
  Scale scale;
  ValueType type;
  float low;   ///< The value that becomes 0 in integer output.
  float gain;  ///< Counts for each unit above it.

  // The tables are padded with zeros to fft_size.
  const float* background_curve;  ///< One a value. For frame_mean, the engine fills in its own.
  const Position* positions;
  const float* window;
  const Complex* phasors;  ///< window x exp(-i phase)
};

template <SampleFormat kFormat>
SPECTRAD_EVERYWHERE const Word<kFormat>* line_of(const Steps& steps, const void* frame, int line) {
  return reinterpret_cast<const Word<kFormat>*>(static_cast<const char*>(frame) +
                                                static_cast<std::size_t>(line) * steps.line_bytes);
}

SPECTRAD_EVERYWHERE Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

SPECTRAD_EVERYWHERE Complex operator*(float a, Complex b) {
  return {a * b.re, a * b.im};
}

/// Repeats a line's first sample once before it and its last twice after it, for the outer taps.
SPECTRAD_EVERYWHERE void repeat_end_samples(const Steps& steps, float* values) {
  const int count = steps.samples * steps.components;
  for (int part = 0; part < steps.components; ++part) {
    const float last = values[count - steps.components + part];
    values[part - steps.components] = values[part];
    values[count + part] = last;
    values[count + steps.components + part] = last;
  }
}

/// `tap(i)` gives sample i, for i from -1 to samples + 1. The cubic is Catmull-Rom, written in
/// differences so that a large offset costs no precision.
template <Interpolation kInterpolation, class Tap>
SPECTRAD_EVERYWHERE float interpolate(Position at, Tap tap) {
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

SPECTRAD_EVERYWHERE float magnitude(Complex z) {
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
SPECTRAD_EVERYWHERE BinPair split_bins(Complex z, Complex mirror, Complex twiddle) {
  const Complex even{z.re + mirror.re, z.im - mirror.im};
  const Complex odd{z.im + mirror.im, mirror.re - z.re};
  const Complex sum{even.re + odd.re * twiddle.re - odd.im * twiddle.im,
                    even.im + odd.re * twiddle.im + odd.im * twiddle.re};
  return {0.5F * magnitude(sum), 0.5F * magnitude({2 * even.re - sum.re, 2 * even.im - sum.im})};
}

/// For normal, positive x, to about 1e-7.
SPECTRAD_EVERYWHERE float fast_log2(float x) {
#ifdef __CUDA_ARCH__
  return __log2f(x);
#else
  // libm's does not vectorise. Split x into 2^exponent x m with m near 1, and sum ln m = 2 atanh s.
  constexpr std::int32_t kBitsOfRootHalf = 0x3f3504f3;
  std::int32_t bits = 0;
  __builtin_memcpy(&bits, &x, sizeof bits);
  const std::int32_t exponent = ((bits & 0x7fffffff) - kBitsOfRootHalf) >> 23;
  bits -= exponent * (1 << 23);
  float m = 0;
  __builtin_memcpy(&m, &bits, sizeof m);
  const float s = (m - 1) / (m + 1);
  const float s2 = s * s;
  const float atanh = s * (1 + s2 * (1 / 3.0F + s2 * (1 / 5.0F + s2 * (1 / 7.0F))));
  const float log2 = static_cast<float>(exponent) + 2.88539008F * atanh;
  return x <= 3.4e38F ? log2 : x;  // infinity and NaN pass through
#endif
}

SPECTRAD_EVERYWHERE float decibels(float magnitude) {
  constexpr float kFloor = 1e-6F;
  return 6.02059991F * fast_log2(magnitude < kFloor ? kFloor : magnitude);
}

/// A value, linear or in dB, as the output type holds it. NaN becomes 0 in an integer.
template <class Output>
SPECTRAD_EVERYWHERE Output quantise(const Steps& steps, float value) {
  if constexpr (std::is_same_v<Output, float>) {
    return value;
  } else {
    constexpr float kFullScale = (1 << 8 * sizeof(Output)) - 1;
    const float counts = (value - steps.low) * steps.gain + 0.5F;
    const float above_zero = counts > 0 ? counts : 0;
    return static_cast<Output>(static_cast<int>(above_zero < kFullScale ? above_zero : kFullScale));
  }
}

/// Calls `action` with a pointer of the output's own type to the start of a line's results.
template <class Action>
SPECTRAD_EVERYWHERE void with_output_row(const Steps& steps, void* output, int line,
                                         Action action) {
  const std::size_t start = static_cast<std::size_t>(line) * steps.columns;
  switch (steps.type) {
    case ValueType::u8: return action(static_cast<std::uint8_t*>(output) + start);
    case ValueType::u16: return action(static_cast<std::uint16_t*>(output) + start);
    default: return action(static_cast<float*>(output) + start);
  }
}

}  // namespace spectrad
