// The instructions for two 16-bit floats in one word. <cuda_fp16.h> has them too, but NVRTC comes
// without it.
#pragma once

#ifndef __CUDACC__
#include <emulated_half2.h>
#else
namespace half2_instructions {

__forceinline__ unsigned add(unsigned a, unsigned b) {
  unsigned sum;
  asm("add.f16x2 %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));
  return sum;
}

__forceinline__ unsigned subtract(unsigned a, unsigned b) {
  unsigned difference;
  asm("sub.f16x2 %0, %1, %2;" : "=r"(difference) : "r"(a), "r"(b));
  return difference;
}

__forceinline__ unsigned multiply(unsigned a, unsigned b) {
  unsigned product;
  asm("mul.f16x2 %0, %1, %2;" : "=r"(product) : "r"(a), "r"(b));
  return product;
}

__forceinline__ unsigned multiply_add(unsigned a, unsigned b, unsigned c) {
  unsigned result;
  asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
  return result;
}

__forceinline__ unsigned negate(unsigned a) {
  unsigned negative;
  asm("neg.f16x2 %0, %1;" : "=r"(negative) : "r"(a));
  return negative;
}

__forceinline__ unsigned pack(float low, float high) {
  unsigned both;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(both) : "f"(low), "f"(high));
#else
  asm("{.reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h};}"
      : "=r"(both)
      : "f"(low), "f"(high));
#endif
  return both;
}

__forceinline__ float low(unsigned both) {
  float value;
  asm("{.reg .f16 l, h; mov.b32 {l, h}, %1; cvt.f32.f16 %0, l;}" : "=f"(value) : "r"(both));
  return value;
}

__forceinline__ float high(unsigned both) {
  float value;
  asm("{.reg .f16 l, h; mov.b32 {l, h}, %1; cvt.f32.f16 %0, h;}" : "=f"(value) : "r"(both));
  return value;
}

// These two become part of the instruction that uses their result.
__forceinline__ unsigned low_twice(unsigned both) {
  unsigned twice;
  asm("{.reg .f16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {l, l};}" : "=r"(twice) : "r"(both));
  return twice;
}

__forceinline__ unsigned high_twice(unsigned both) {
  unsigned twice;
  asm("{.reg .f16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {h, h};}" : "=r"(twice) : "r"(both));
  return twice;
}

}  // namespace half2_instructions
#endif
