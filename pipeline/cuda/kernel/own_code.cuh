// The calls of the user's sample() and bin(). Where there is none, they change nothing.
#pragma once

#include "pipeline/cuda/kernel/group.cuh"
#include "pipeline/cuda/kernel/own_names.cuh"

namespace spectrad::cuda {

using Sample = std::conditional_t<kComponents == 2, float2, float>;

// The compiler quotes a line that it refuses, so each says what it expects.
using OwnSample = decltype(own::sample(Sample{}, At{}));  // sample(float, At), or float2 for I/Q
using OwnBin = decltype(own::bin(float2{}, At{}));        // bin(float2, At)
constexpr bool kHasOwnSample = !std::is_same_v<OwnSample, left_out::Unchanged<Sample>>;
constexpr bool kHasOwnBin = !std::is_same_v<OwnBin, left_out::Unchanged<float2>>;
static_assert(!kHasCode || kHasOwnSample || kHasOwnBin, "the code has no sample() and no bin()");

/// Parameters are in shared memory. That lets the code name them anywhere, while each launch brings
/// values of its own. All threads of a block must call this first.
__forceinline__ void load_parameters(const Arguments& arguments) {
  if constexpr (kHasParameters) {
    if (threadIdx.x == 0) set_parameters(arguments.parameters);
    __syncthreads();
  }
}

__forceinline__ At position_of(const Arguments& arguments, Where where, int index) {
  return {index, arguments.first_line + where.line, kFirstChannel + where.channel};
}

template <class Value = Sample>
__forceinline__ void apply_own_sample(float* values, At at) {
  if constexpr (kComponents == 1) {
    const Value result = own::sample(Value{values[0]}, at);
    values[0] = result;
  } else {
    const Value result = own::sample(Value{values[0], values[1]}, at);
    values[0] = result.x;
    values[1] = result.y;
  }
}

__forceinline__ Complex own_bin(Complex z, At at) {
  const float2 result = own::bin(float2{z.re, z.im}, at);
  return {result.x, result.y};
}

}  // namespace spectrad::cuda
