// From a magnitude to the number that a result holds: decibels, and integer counts.
#pragma once

#include <cstdint>
#include <type_traits>

#include "common/base/host_device.hpp"

namespace spectrad {

/// For normal, positive x, to about 1e-7.
SPECTRAD_HOST_DEVICE float fast_log2(float x) {
#ifdef __CUDA_ARCH__
  float log2;  // One instruction, where __log2f() adds three for subnormal numbers.
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(log2) : "f"(x));
  return log2;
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

/// The lowest level. Its power, 1e-30, is still a normal float, which no instruction flushes to 0.
inline constexpr double kFloorDecibels = -300;

SPECTRAD_HOST_DEVICE float decibels(float magnitude) {
  constexpr float kFloor = 1e-15F;
  return 6.02059991F * fast_log2(magnitude < kFloor ? kFloor : magnitude);
}

/// Takes the magnitude's square, which saves its root.
SPECTRAD_HOST_DEVICE float decibels_of_power(float power) {
  constexpr float kFloor = 1e-30F;
  return 3.01029996F * fast_log2(power < kFloor ? kFloor : power);
}

/// Maps a range of values onto an integer type's counts.
struct Quantiser {
  float low;   ///< The value that becomes 0.
  float gain;  ///< Counts for each unit above it.

  static Quantiser spanning(double low, double high, double full_scale) {
    return {static_cast<float>(low), static_cast<float>(full_scale / (high - low))};
  }

  /// A float stays as it is. NaN becomes 0 in an integer.
  template <class Stored>
  SPECTRAD_HOST_DEVICE Stored convert(float value) const {
    if constexpr (std::is_same_v<Stored, float>) {
      return value;
    } else {
      constexpr float kFullScale = (1 << 8 * sizeof(Stored)) - 1;
      const float counts = (value - low) * gain + 0.5F;
      const float clipped = counts > 0 ? counts : 0;
      return static_cast<Stored>(static_cast<int>(clipped < kFullScale ? clipped : kFullScale));
    }
  }
};

}  // namespace spectrad
