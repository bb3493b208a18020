#pragma once

#include <cuda_runtime_api.h>

#include "pipeline/output.hpp"
#include "pipeline/steps.hpp"

namespace spectrad::cuda::fused {

/// How many threads share a complex FFT of `points`. Each holds points / threads of its values.
constexpr int threads_for(int points) {
  return points >= 4096 ? 64 : points >= 1024 ? 32 : 16;
}

/// The twiddle factors for one FFT size, in device memory. fused/transform.cpp lays them out.
struct Twiddles {
  const Complex* half_size;  ///< The second pass of a real line's FFT, of half the points.
  const Complex* full_size;  ///< The second pass of a complex line's.
  const Complex* split;      ///< exp(-2 pi i k / fft_size), to a quarter turn.
};

cudaError_t launch(const Steps& steps, const Twiddles& twiddles, InputView input,
                   const Outputs& outputs, cudaStream_t stream);

}  // namespace spectrad::cuda::fused
