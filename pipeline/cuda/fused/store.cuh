// The stages after the FFT, for plain outputs. Magnitudes pass through shared memory, so that the
// output is written once, in order and in whole vectors, the mirrored half of a real line's
// spectrum included.
#pragma once

#include "pipeline/cuda/fused/line_group.cuh"

namespace spectrad::cuda::fused {

/// Whether an output's rows can be written four values at a time.
SPECTRAD_HOST_DEVICE bool takes_fours(const Output& output) {
  const int value_bytes = output.type == ValueType::u8 ? 1 : output.type == ValueType::u16 ? 2 : 4;
  return output.first_bin % 4 == 0 && output.bins % 4 == 0 &&
         output.view.aligned_to(4 * value_bytes);
}

/// Whether an output is a real line's whole spectrum, which store_mirrored() writes from the lower
/// half alone.
SPECTRAD_HOST_DEVICE bool is_mirrored(const Output& output, bool complex, int fft_size) {
  return !complex && output.bins == fft_size && takes_fours(output);
}

/// The group holds a real line's half-size FFT.
template <class Group>
__device__ __forceinline__ void stage_real_magnitudes(const Group& group, bool upper_half,
                                                      const Complex* twiddles,
                                                      const typename Group::Registers& held) {
  constexpr int kHalf = Group::kPoints;
  float* const levels = group.floats();
#pragma unroll
  for (int i = 0; i < Group::kHeld / 2; ++i) {
    const int k = group.point(i);
    const BinPair bins = split_bins(held[i], group.mirror_of(held, i), twiddles[k]);
    const float at_k = magnitude(bins.at_k);
    const float at_half_less_k = magnitude(bins.at_half_less_k);
    levels[k] = at_k;
    levels[kHalf - k] = at_half_less_k;
    if (upper_half) {
      levels[kHalf + k] = at_half_less_k;
      levels[2 * kHalf - k] = at_k;
    }
  }
  if (group.thread == 0) {
    levels[kHalf / 2] = levels[3 * kHalf / 2] = magnitude(middle_bin(held[Group::kHeld / 2]));
  }
  group.sync();
}

template <class Group>
__device__ __forceinline__ void stage_complex_magnitudes(const Group& group, bool upper_half,
                                                         const typename Group::Registers& held) {
  float* const levels = group.floats();
#pragma unroll
  for (int i = 0; i < Group::kHeld / 2; ++i) levels[group.point(i)] = magnitude(held[i]);
  if (upper_half) {
#pragma unroll
    for (int i = Group::kHeld / 2; i < Group::kHeld; ++i)
      levels[group.point(i)] = magnitude(held[i]);
  }
  group.sync();
}

template <int kWidth, class Group, class Stored, class Finish>
__device__ __forceinline__ void store_packs(const Group& group, const Output& output, Stored* row,
                                            Finish finish) {
  const auto* const kept =
      reinterpret_cast<const Pack<float, kWidth>*>(group.floats() + output.first_bin);
#pragma unroll(2 * kWidth)
  for (int i = group.thread; i < output.bins / kWidth; i += Group::kThreads) {
    const Pack<float, kWidth> levels = kept[i];
    Pack<Stored, kWidth> values;
#pragma unroll
    for (int j = 0; j < kWidth; ++j) values.at[j] = finish(levels.at[j]);
    reinterpret_cast<Pack<Stored, kWidth>*>(row)[i] = values;
  }
}

/// Writes each pack, and its mirror. Bin k mirrors to M - k, so an aligned mirror takes its first
/// value from the next pack: the next thread's, or for the last thread the first thread's from the
/// turn before.
template <class Group, class Stored, class Finish>
__device__ __forceinline__ void store_mirrored(const Group& group, Stored* row, Finish finish) {
  using Four = Pack<Stored, 4>;
  constexpr int kPacks = Group::kPoints / 4;
  Stored above = finish(group.floats()[Group::kPoints]);
#pragma unroll
  for (int turn = kPacks / Group::kThreads - 1; turn >= 0; --turn) {
    const int i = group.point(turn);
    const Pack<float, 4> levels = reinterpret_cast<const Pack<float, 4>*>(group.floats())[i];
    const Four values{finish(levels.at[0]), finish(levels.at[1]), finish(levels.at[2]),
                      finish(levels.at[3])};
    const Stored next = __shfl_sync(group.warp_mask(), group.thread == 0 ? above : values.at[0],
                                    group.thread + 1, Group::kThreads);
    above = values.at[0];
    reinterpret_cast<Four*>(row)[i] = values;
    reinterpret_cast<Four*>(row)[2 * kPacks - 1 - i] = {next, values.at[3], values.at[2],
                                                        values.at[1]};
  }
}

/// Writes one output's bins, in its scale and type.
template <class Group>
__device__ __forceinline__ void store_row(const Group& group, const Output& output, int line) {
  with_row(output, line, [&](auto* row) {
    using Stored = std::remove_pointer_t<decltype(row)>;
    const auto store = [&](auto finish) {
      if (is_mirrored(output, Group::kComplex, Group::kSize)) {
        store_mirrored(group, row, finish);
      } else if (takes_fours(output)) {
        store_packs<4>(group, output, row, finish);
      } else {
        store_packs<1>(group, output, row, finish);
      }
    };
    const Quantiser quantiser = output.quantiser;
    if (output.scale == Scale::db) {
      store([=](float level) { return quantiser.convert<Stored>(decibels(level)); });
    } else {
      store([=](float level) { return quantiser.convert<Stored>(level); });
    }
  });
}

}  // namespace spectrad::cuda::fused
