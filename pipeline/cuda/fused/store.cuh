// The stages after the FFT. Magnitudes pass through shared memory, so that the output is written
// once, in order and in whole vectors, the mirrored half of a real line's spectrum included.
#pragma once

#include "pipeline/cuda/fused/team.cuh"

namespace spectrad::cuda::fused {

/// The team holds a real line's half-size FFT. A shuffle brings each point its mirror.
template <class Team>
__device__ __forceinline__ void stage_real_magnitudes(const Team& team, const Steps& steps,
                                                      const Complex* twiddles,
                                                      const typename Team::Registers& held) {
  constexpr int kHalf = Team::kPoints;
  float* const levels = team.floats();
  const bool wants_upper_half = steps.first_bin + steps.columns > kHalf;
  const int partner = (Team::kThreads - team.thread) % Team::kThreads;
#pragma unroll
  for (int i = 0; i < Team::kHeld / 2; ++i) {
    const int k = team.point(i);
    // Thread 0 is its own partner, one register along.
    const Complex mine = team.thread == 0 ? Complex{held[(Team::kHeld - i) % Team::kHeld]}
                                          : Complex{held[Team::kHeld - 1 - i]};
    const Complex mirror{__shfl_sync(team.lanes(), mine.re, partner, Team::kThreads),
                         __shfl_sync(team.lanes(), mine.im, partner, Team::kThreads)};
    const auto [at_k, at_half_less_k] = split_bins(held[i], mirror, twiddles[k]);
    levels[k] = at_k;
    levels[kHalf - k] = at_half_less_k;
    if (wants_upper_half) {
      levels[kHalf + k] = at_half_less_k;
      levels[2 * kHalf - k] = at_k;
    }
  }
  if (team.thread == 0) {
    levels[kHalf / 2] = levels[3 * kHalf / 2] = magnitude(held[Team::kHeld / 2]);
  }
  team.sync();
}

template <class Team>
__device__ __forceinline__ void stage_complex_magnitudes(const Team& team, const Steps& steps,
                                                         const typename Team::Registers& held) {
  float* const levels = team.floats();
#pragma unroll
  for (int i = 0; i < Team::kHeld / 2; ++i) levels[team.point(i)] = magnitude(held[i]);
  if (steps.first_bin + steps.columns > Team::kPoints / 2) {
#pragma unroll
    for (int i = Team::kHeld / 2; i < Team::kHeld; ++i) levels[team.point(i)] = magnitude(held[i]);
  }
  team.sync();
}

template <int kWidth, class Team, class Output>
__device__ __forceinline__ void store_packs(const Team& team, const Steps& steps, Output* row) {
  const auto* const kept =
      reinterpret_cast<const Pack<float, kWidth>*>(team.floats() + steps.first_bin);
  const auto store_as = [&](auto scaled) {
#pragma unroll 8
    for (int i = team.thread; i < steps.columns / kWidth; i += Team::kThreads) {
      const Pack<float, kWidth> levels = kept[i];
      Pack<Output, kWidth> values;
#pragma unroll
      for (int j = 0; j < kWidth; ++j) values.at[j] = quantise<Output>(steps, scaled(levels.at[j]));
      reinterpret_cast<Pack<Output, kWidth>*>(row)[i] = values;
    }
  };
  if (steps.scale == Scale::db) {
    store_as([](float level) { return decibels(level); });
  } else {
    store_as([](float level) { return level; });
  }
}

/// Writes the bins asked for, in the scale and type asked for.
template <class Team>
__device__ __forceinline__ void store_line(const Team& team, const Steps& steps, void* output,
                                           int line) {
  with_output_row(steps, output, line, [&](auto* row) {
    if (steps.first_bin % 4 == 0 && steps.columns % 4 == 0) {
      store_packs<4>(team, steps, row);
    } else {
      store_packs<1>(team, steps, row);
    }
  });
}

}  // namespace spectrad::cuda::fused
