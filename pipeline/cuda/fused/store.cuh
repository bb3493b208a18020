// The stages after the FFT. Magnitudes pass through shared memory, so that the output is written
// once, in order and in whole vectors, the mirrored half of a real line's spectrum included.
#pragma once

#include "pipeline/cuda/fused/line_group.cuh"

namespace spectrad::cuda::fused {

/// Whether the output is a real line's whole spectrum, of which only the lower half is staged.
template <class Team>
__device__ __forceinline__ bool is_mirrored(const Steps& steps) {
  return !Team::kComplex && steps.columns == 2 * Team::kPoints;
}

/// The team holds a real line's half-size FFT. A shuffle brings each point its mirror.
template <class Team>
__device__ __forceinline__ void stage_real_magnitudes(const Team& team, const Steps& steps,
                                                      const Complex* twiddles,
                                                      const typename Team::Registers& held) {
  constexpr int kHalf = Team::kPoints;
  float* const levels = team.floats();
  const bool wants_upper_half =
      steps.first_bin + steps.columns > kHalf && !is_mirrored<Team>(steps);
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

template <int kWidth, class Team, class Output, class Finish>
__device__ __forceinline__ void store_packs(const Team& team, const Steps& steps, Output* row,
                                            Finish finish) {
  const auto* const kept =
      reinterpret_cast<const Pack<float, kWidth>*>(team.floats() + steps.first_bin);
#pragma unroll 8
  for (int i = team.thread; i < steps.columns / kWidth; i += Team::kThreads) {
    const Pack<float, kWidth> levels = kept[i];
    Pack<Output, kWidth> values;
#pragma unroll
    for (int j = 0; j < kWidth; ++j) values.at[j] = finish(levels.at[j]);
    reinterpret_cast<Pack<Output, kWidth>*>(row)[i] = values;
  }
}

/// Writes each pack, and its mirror. Bin k mirrors to M - k, so an aligned mirror takes its first
/// value from the next pack: the next thread's, or for the last thread the first thread's from the
/// turn before.
template <class Team, class Output, class Finish>
__device__ __forceinline__ void store_mirrored(const Team& team, Output* row, Finish finish) {
  using Four = Pack<Output, 4>;
  constexpr int kPacks = Team::kPoints / 4;
  Output above = finish(team.floats()[Team::kPoints]);
#pragma unroll
  for (int turn = kPacks / Team::kThreads - 1; turn >= 0; --turn) {
    const int i = team.point(turn);
    const Pack<float, 4> levels = reinterpret_cast<const Pack<float, 4>*>(team.floats())[i];
    const Four values{finish(levels.at[0]), finish(levels.at[1]), finish(levels.at[2]),
                      finish(levels.at[3])};
    const Output next = __shfl_sync(team.lanes(), team.thread == 0 ? above : values.at[0],
                                    team.thread + 1, Team::kThreads);
    above = values.at[0];
    reinterpret_cast<Four*>(row)[i] = values;
    reinterpret_cast<Four*>(row)[2 * kPacks - 1 - i] = {next, values.at[3], values.at[2],
                                                        values.at[1]};
  }
}

/// Writes the bins asked for, in the scale and type asked for.
template <class Team>
__device__ __forceinline__ void store_line(const Team& team, const Steps& steps, void* output,
                                           int line) {
  with_output_row(steps, output, line, [&](auto* row) {
    using Output = std::remove_pointer_t<decltype(row)>;
    const auto store = [&](auto finish) {
      if (is_mirrored<Team>(steps)) {
        store_mirrored(team, row, finish);
      } else if (steps.first_bin % 4 == 0 && steps.columns % 4 == 0) {
        store_packs<4>(team, steps, row, finish);
      } else {
        store_packs<1>(team, steps, row, finish);
      }
    };
    if (steps.scale == Scale::db) {
      store([&](float level) { return quantise<Output>(steps, decibels(level)); });
    } else {
      store([&](float level) { return quantise<Output>(steps, level); });
    }
  });
}

}  // namespace spectrad::cuda::fused
