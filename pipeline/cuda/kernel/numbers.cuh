// The numbers that the kernel computes in: a float of one line, or 16-bit floats of two.
#pragma once

#include <type_traits>

#include "pipeline/complex.hpp"
#include "pipeline/cuda/kernel/half2_instructions.cuh"
#include "pipeline/steps/interpolation.hpp"

namespace spectrad::cuda {

/// `kCount` values that move in one aligned load or store.
template <class Value, int kCount>
struct alignas(kCount * sizeof(Value)) Pack {
  Value at[kCount];
};

/// The 16-bit float nearest to a number under 65,504, or 0 for a tiny one. Unlike the conversion
/// instruction, this lets the compiler fold a constant at once.
__forceinline__ unsigned half_bits_of_constant(float constant) {
  constexpr int kDroppedBits = 23 - 10;
  constexpr unsigned kBiasDifference = (127 - 15) << 23;
  if (fabsf(constant) < 0x1p-14F) return 0;
  const unsigned bits = __float_as_uint(constant);
  const unsigned rounded = (bits & 0x7fffffff) + (1 << (kDroppedBits - 1));
  return bits >> 31 << 15 | (rounded - kBiasDifference) >> kDroppedBits;
}

/// The same value of two lines, in one register. Every instruction and table load serves both.
struct Halves {
  Halves() = default;
  __forceinline__ explicit Halves(unsigned both) : bits(both) {}
  __forceinline__ Halves(float constant) : bits(0x10001 * half_bits_of_constant(constant)) {}

  unsigned bits;
};

__forceinline__ Halves operator+(Halves a, Halves b) {
  return Halves(half2_instructions::add(a.bits, b.bits));
}

__forceinline__ Halves operator-(Halves a, Halves b) {
  return Halves(half2_instructions::subtract(a.bits, b.bits));
}

__forceinline__ Halves operator*(Halves a, Halves b) {
  return Halves(half2_instructions::multiply(a.bits, b.bits));
}

__forceinline__ Halves operator-(Halves a) {
  return Halves(half2_instructions::negate(a.bits));
}

__forceinline__ Halves multiply_add(Halves a, Halves b, Halves c) {
  return Halves(half2_instructions::multiply_add(a.bits, b.bits, c.bits));
}

using spectrad::multiply_add;

struct alignas(8) ComplexHalves {
  Halves re;
  Halves im;
};

/// A word of a table holds two 16-bit floats. This gives one of them to both lines.
__forceinline__ Halves spread(unsigned word, int which) {
  return Halves(which == 0 ? half2_instructions::low_twice(word)
                           : half2_instructions::high_twice(word));
}

/// Reading through the read-only path tells the compiler that no store changes a table, so that it
/// may move the load past stores and barriers.
__forceinline__ float read_table(const float* entry) {
  return __ldg(entry);
}

__forceinline__ Complex read_table(const Complex* entry) {
  const float2 parts = __ldg(reinterpret_cast<const float2*>(entry));
  return {parts.x, parts.y};
}

__forceinline__ ComplexHalves read_table(const unsigned* entry) {
  const unsigned word = __ldg(entry);
  return {spread(word, 0), spread(word, 1)};
}

/// Makes the compiler compute a value here, rather than keep its operands until it is used.
__forceinline__ void pin(Complex& z) {
#ifdef __CUDACC__
  asm volatile("" : "+f"(z.re), "+f"(z.im));
#endif
}

__forceinline__ void pin(ComplexHalves& z) {
  asm volatile("" : "+r"(z.re.bits), "+r"(z.im.bits));
}

/// A thread works on one line.
struct SinglePrecision {
  static constexpr int kLines = 1;
  using Real = float;
  using Point = Complex;
  using Factor = Complex;  ///< A complex number in a table.

  /// `of_line(i)` gives line i's value.
  template <class OfLine>
  __forceinline__ static Real join(OfLine of_line) {
    return of_line(0);
  }

  __forceinline__ static Complex of_line(Point point, int /*which*/) { return point; }

  __forceinline__ static Real shuffle(unsigned mask, Real value, int from, int width) {
    return __shfl_sync(mask, value, from, width);
  }
};

/// A thread works on two lines.
struct HalfPrecision {
  static constexpr int kLines = 2;
  using Real = Halves;
  using Point = ComplexHalves;
  using Factor = unsigned;

  template <class OfLine>
  __forceinline__ static Real join(OfLine of_line) {
    return Halves(half2_instructions::pack(of_line(0), of_line(1)));
  }

  __forceinline__ static Complex of_line(Point point, int which) {
    using half2_instructions::high;
    using half2_instructions::low;
    return which == 0 ? Complex{low(point.re.bits), low(point.im.bits)}
                      : Complex{high(point.re.bits), high(point.im.bits)};
  }

  __forceinline__ static Real shuffle(unsigned mask, Real both, int from, int width) {
    return Halves(__shfl_sync(mask, both.bits, from, width));
  }
};

using Precision = std::conditional_t<kHalfPrecision, HalfPrecision, SinglePrecision>;
using Real = Precision::Real;
using Point = Precision::Point;
using Factor = Precision::Factor;
constexpr int kLines = Precision::kLines;

}  // namespace spectrad::cuda
