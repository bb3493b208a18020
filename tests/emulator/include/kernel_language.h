// What nvcc gives every .cu file without being asked. CMake includes it before each of them.
#pragma once

#include <cuda_runtime.h>
#include <math.h>

#include <cstdint>
#include <cstring>

// One block runs at a time, so a static variable is that block's own. Unlike a thread_local one,
// it gets red zones from AddressSanitizer.
#define __shared__ static
#define __noinline__

extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;
constexpr int warpSize = 32;

void __syncthreads();
void __syncwarp(unsigned mask = ~0U);

namespace emulator {

/// The running block's share of what the launch asked for.
void* dynamic_shared_memory();

enum class Shuffle { index, up, down, butterfly };

std::uint64_t shuffle_bits(Shuffle kind, unsigned mask, std::uint64_t bits, int operand, int width);

/// Ends the program if a kernel copies a vector from or to an address that a GPU would refuse.
void check_vector_copy(const void* to, const void* from, std::size_t bytes);

template <Shuffle kKind, class Value>
auto shuffle(unsigned mask, Value value, int operand, int width) {
  auto promoted = +value;  // CUDA has no shuffle of anything narrower than an int
  std::uint64_t bits = 0;
  std::memcpy(&bits, &promoted, sizeof promoted);
  bits = shuffle_bits(kKind, mask, bits, operand, width);
  std::memcpy(&promoted, &bits, sizeof promoted);
  return promoted;
}

template <class To, class From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace emulator

#ifdef __clang__
#if __has_feature(address_sanitizer)
// GCC's UBSan checks the alignment of a struct that is copied whole, and Clang's does not. At -O0,
// Clang makes each such copy a call of __asan_memcpy. This file-local function takes that name, and
// so sees the copies of this file alone.
static void* checked_copy(void* to, const void* from, std::size_t bytes) __asm__("__asan_memcpy");
extern "C" void* __asan_memmove(void* to, const void* from, std::size_t bytes);

__attribute__((used, no_sanitize("address", "undefined"))) static void* checked_copy(
    void* to, const void* from, std::size_t bytes) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from);
  if ((addresses & (bytes - 1)) != 0) emulator::check_vector_copy(to, from, bytes);
  return __asan_memmove(to, from, bytes);
}
#endif
#endif

template <class Value>
auto __shfl_sync(unsigned mask, Value value, int lane, int width = warpSize) {
  return emulator::shuffle<emulator::Shuffle::index>(mask, value, lane, width);
}

template <class Value>
auto __shfl_up_sync(unsigned mask, Value value, unsigned distance, int width = warpSize) {
  return emulator::shuffle<emulator::Shuffle::up>(mask, value, distance, width);
}

template <class Value>
auto __shfl_down_sync(unsigned mask, Value value, unsigned distance, int width = warpSize) {
  return emulator::shuffle<emulator::Shuffle::down>(mask, value, distance, width);
}

template <class Value>
auto __shfl_xor_sync(unsigned mask, Value value, int flipped, int width = warpSize) {
  return emulator::shuffle<emulator::Shuffle::butterfly>(mask, value, flipped, width);
}

template <class Value>
Value __ldg(const Value* address) {
  return *address;
}

template <class Value>
Value __ldcs(const Value* address) {
  return *address;
}

inline float __uint_as_float(unsigned bits) {
  return emulator::same_bits<float>(bits);
}

inline unsigned __float_as_uint(float value) {
  return emulator::same_bits<unsigned>(value);
}

inline double __hiloint2double(int high, int low) {
  return emulator::same_bits<double>(std::uint64_t{1U * high} << 32 | 1U * low);
}

/// Each of the low four digits of `selector` picks one of the eight bytes of `high` and `low`.
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (std::uint64_t{high} << 32 | low) >> shift % 32;
}

template <class A, class B>
std::common_type_t<A, B> min(A a, B b) {
  return b < a ? b : a;
}

template <class A, class B>
std::common_type_t<A, B> max(A a, B b) {
  return a < b ? b : a;
}
