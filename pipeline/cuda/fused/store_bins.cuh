// The stages after the FFT, for any output. The complex bins pass through shared memory, which has
// room for half of them at a time. A real line has no more than that.
#pragma once

#include "pipeline/cuda/fused/line_group.cuh"

namespace spectrad::cuda::fused {

/// Writes the columns for which `find(bin, value)` has a value.
template <class Group, class Find>
__device__ __forceinline__ void store_found(const Group& group, const Outputs& outputs, int line,
                                            Find find) {
#pragma unroll 1
  for (int i = 0; i < outputs.size(); ++i) {
    const Output output = outputs[i];
    const RowRange rows = output.rows_showing(line);
#pragma unroll 1
    for (int row = rows.first; row < rows.end; ++row) {
      const auto for_each_found = [&](auto store) {
#pragma unroll 2
        for (int column = group.thread; column < output.bins; column += Group::kThreads) {
          Complex value;
          if (find((output.first_bin + column) & (Group::kSize - 1), value)) store(column, value);
        }
      };
      // The intermediate of the steps across lines is such a copy, so it has a loop of its own.
      if (output.type == ValueType::c64 && output.mask_power == 0) {
        Complex* const values = output.view.row<Complex>(row);
        for_each_found([&](int column, Complex bin) { values[column] = output.gain * bin; });
      } else {
        for_each_found([&](int column, Complex bin) { store_bin(output, row, column, bin); });
      }
    }
  }
}

/// The group holds a real line's half-size FFT.
template <class Group>
__device__ __forceinline__ void store_real_bins(const Group& group, const Complex* twiddles,
                                                const typename Group::Registers& held,
                                                const Outputs& outputs, int line) {
  constexpr int kHalf = Group::kPoints;
  Complex* const staged = group.tile->at;
#pragma unroll
  for (int i = 0; i < Group::kHeld / 2; ++i) {
    const int k = group.point(i);
    const BinPair bins = split_bins(held[i], group.mirror_of(held, i), twiddles[k]);
    staged[k] = bins.at_k;
    staged[kHalf - k] = bins.at_half_less_k;
  }
  if (group.thread == 0) staged[kHalf / 2] = middle_bin(held[Group::kHeld / 2]);
  group.sync();
  store_found(group, outputs, line, [&](int bin, Complex& value) {
    value = staged[bin <= kHalf ? bin : 2 * kHalf - bin];
    if (bin > kHalf) value = conjugate(value);
    return true;
  });
}

template <class Group>
__device__ __forceinline__ void store_complex_bins(const Group& group, bool upper_half,
                                                   const typename Group::Registers& held,
                                                   const Outputs& outputs, int line) {
  constexpr int kHalf = Group::kPoints / 2;
  Complex* const staged = group.tile->at;
  const auto stage = [&](const Complex* half) {
#pragma unroll
    for (int i = 0; i < Group::kHeld / 2; ++i) staged[group.point(i)] = half[i];
    group.sync();
  };
  stage(held);
#pragma unroll 1
  for (int first = 0;; first = kHalf) {
    store_found(group, outputs, line, [&](int bin, Complex& value) {
      value = staged[bin & (kHalf - 1)];
      return (bin & kHalf) == first;
    });
    if (!upper_half || first == kHalf) return;
    group.sync();
    stage(held + Group::kHeld / 2);
  }
}

}  // namespace spectrad::cuda::fused
