// The threads that share a line, and the memory that they work in.
#pragma once

#include "pipeline/cuda/fused/kernel.hpp"

namespace spectrad::cuda::fused {

/// `kCount` values that move in one aligned load or store.
template <class Value, int kCount, int kAlignment = kCount * sizeof(Value)>
struct alignas(kAlignment) Pack {
  Value at[kCount];
};

/// Half a warp, a warp or two warps. Between stages, thread t holds points t, t + kThreads,
/// t + 2 kThreads and so on in its registers, so that neighbours touch neighbouring memory.
template <int kFftPoints>
struct Team {
  static constexpr int kPoints = kFftPoints;
  static constexpr int kThreads = threads_for(kPoints);
  static constexpr int kHeld = kPoints / kThreads;

  /// Keeps a block's tiles within the 48 KiB that every GPU grants.
  static constexpr int kBlockThreads = kHeld == 64 ? 64 : 128;
  static constexpr int kTeamsInBlock = kBlockThreads / kThreads;

  /// The padding keeps columns out of each other's banks, and rows aligned for 16-byte loads.
  static constexpr int kPitch = kThreads + 2;
  using Tile = Pack<Complex, kHeld * kPitch, 16>;
  using Registers = Complex[kHeld];

  int thread;
  /// Shared memory. It holds in turn the decoded line, the FFT's transpose and the magnitudes.
  Tile* tile;

  __device__ int point(int held) const { return thread + held * kThreads; }
  __device__ float* floats() const { return &tile->at[0].re; }

  __device__ unsigned lanes() const { return kThreads < 32 ? 0xffffU << (threadIdx.x & 16) : ~0U; }

  __device__ void sync() const {
    if constexpr (kThreads > 32) {
      __syncthreads();
    } else {
      __syncwarp(lanes());
    }
  }

  /// Every thread gets the sum. Two warps add up through the tile's last floats, which no stage
  /// that sums has in use.
  __device__ float sum(float value) const {
#pragma unroll
    for (int step = (kThreads < 32 ? kThreads : 32) / 2; step > 0; step /= 2) {
      value += __shfl_xor_sync(lanes(), value, step);
    }
    if constexpr (kThreads > 32) {
      float* const of_warp = floats() + sizeof(Tile) / sizeof(float) - 2;
      if (thread % 32 == 0) of_warp[thread / 32] = value;
      sync();
      value = of_warp[0] + of_warp[1];
    }
    sync();
    return value;
  }
};

}  // namespace spectrad::cuda::fused
