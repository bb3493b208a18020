// Each line's or segment's mean, where no group holds all of it.
#pragma once

#include "pipeline/cuda/kernel/segments.cuh"

namespace spectrad::cuda {

/// A warp takes one line of one channel, and sums the differences from its first sample.
extern "C" __global__ void __launch_bounds__(kLineMeanThreads)
    line_means(const Arguments arguments) {
  using OneSample = Piece<Access::scattered, kComponents>;
  const Where where = Where::of_row(blockIdx.x);
  const Part last(arguments, where, 0);
  const OneSample first = OneSample::read(last.line_with(0), 0);
  float sums[kComponents]{};
  const auto add = [&](const Part& of_tap) {
#pragma unroll 8
    for (int sample = threadIdx.x; sample < kSamples; sample += kLineMeanThreads) {
      const OneSample piece = OneSample::read(of_tap.line_with(sample), sample);
      for (int part = 0; part < kComponents; ++part)
        sums[part] += piece.value(part) - first.value(part);
    }
  };
  add(last);
  for (int age = 1; age < kTaps; ++age) add(Part(arguments, where, age));
  for (int part = 0; part < kComponents; ++part) {
    float sum = sums[part];
    for (int step = kLineMeanThreads / 2; step > 0; step /= 2)
      sum += __shfl_xor_sync(~0U, sum, step);
    if (threadIdx.x > 0) continue;
    arguments.line_means[where.row() * kComponents + part] = {first.value(part),
                                                              sum / (kTaps * kSamples)};
  }
}

}  // namespace spectrad::cuda
