// The threads that share a line, and the memory that they work in.
#pragma once

#include "pipeline/cuda/fused/kernel.hpp"

namespace spectrad::cuda::fused {

/// `kCount` values that move in one aligned load or store.
template <class Value, int kCount, int kAlignment = kCount * sizeof(Value)>
struct alignas(kAlignment) Pack {
  Value at[kCount];
};

/// What decides a line's need for registers and shared memory. Every other setting is a branch that
/// all threads take alike.
enum class Line {
  plain,      ///< u16le, with a window and nothing else, to plain outputs.
  real,       ///< Any real samples and steps, but no dispersion.
  dispersed,  ///< Real samples that dispersion makes complex.
  iq,
};

/// Half a warp, a warp or two warps. Between stages, thread t holds points t, t + kThreads,
/// t + 2 kThreads and so on in its registers, so that neighbours touch neighbouring memory.
template <int kFftSize, Line kKind>
struct LineGroup {
  static constexpr int kSize = kFftSize;
  static constexpr Line kLine = kKind;
  static constexpr bool kComplex = kLine == Line::dispersed || kLine == Line::iq;
  static constexpr int kComponents = kLine == Line::iq ? 2 : 1;
  static constexpr int kPoints = kComplex ? kFftSize : kFftSize / 2;
  static constexpr int kThreads = threads_for(kPoints);
  static constexpr int kHeld = kPoints / kThreads;

  /// Blocks are as small as can be, so that a new one starts as soon as a line is done.
  static constexpr int kGroupsInBlock = kThreads < 32 ? 2 : 1;
  static constexpr int kBlockThreads = kGroupsInBlock * kThreads;

  /// The padding keeps columns out of each other's banks, and rows aligned for 16-byte loads.
  static constexpr int kPitch = kThreads + 2;
  static constexpr int kSquare = kThreads * kPitch;
  static constexpr int kLineWithMargins = kFftSize * kComponents / 2 + 8;
  using Tile = Pack<Complex, (kSquare > kLineWithMargins ? kSquare : kLineWithMargins), 16>;
  using Registers = Complex[kHeld];

  int thread;
  /// Shared memory. It holds in turn the decoded line, the FFT's transpose and the magnitudes.
  Tile* tile;

  __device__ int point(int held) const { return thread + held * kThreads; }
  __device__ float* floats() const { return &tile->at[0].re; }

  __device__ unsigned warp_mask() const {
    return kThreads < 32 ? 0xffffU << (threadIdx.x & 16) : ~0U;
  }

  __device__ void sync() const {
    if constexpr (kThreads > 32) {
      __syncthreads();
    } else {
      __syncwarp(warp_mask());
    }
  }

  /// Point kPoints - k, where k is this thread's i-th point. A shuffle brings it from the thread
  /// that holds it.
  __device__ __forceinline__ Complex mirror_of(const Registers& held, int i) const {
    const int partner = (kThreads - thread) % kThreads;
    // Thread 0 is its own partner, one register along.
    const Complex mine =
        thread == 0 ? Complex{held[(kHeld - i) % kHeld]} : Complex{held[kHeld - 1 - i]};
    return {__shfl_sync(warp_mask(), mine.re, partner, kThreads),
            __shfl_sync(warp_mask(), mine.im, partner, kThreads)};
  }

  /// Every thread gets the sum. Two warps add up through the tile's last floats, which no stage
  /// that sums has in use.
  __device__ float sum(float value) const {
#pragma unroll
    for (int step = (kThreads < 32 ? kThreads : 32) / 2; step > 0; step /= 2) {
      value += __shfl_xor_sync(warp_mask(), value, step);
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
