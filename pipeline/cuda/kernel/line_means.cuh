// Each line's mean, where no group holds a whole line.
#pragma once

#include "pipeline/cuda/kernel/samples.cuh"

namespace spectrad::cuda {

/// A warp takes one line of one channel, and sums the differences from its first sample.
extern "C" __global__ void __launch_bounds__(kLineMeanThreads)
    line_means(const Arguments arguments) {
  using OneSample = Piece<Access::scattered, kComponents>;
  const Where where = Where::of_row(blockIdx.x);
  const Line line = Line::of(arguments, where);
  const OneSample first = OneSample::read(line, 0);
  float sums[kComponents]{};
#pragma unroll 8
  for (int sample = threadIdx.x; sample < kSamples; sample += kLineMeanThreads) {
    const OneSample piece = OneSample::read(line, sample);
    for (int part = 0; part < kComponents; ++part)
      sums[part] += piece.value(part) - first.value(part);
  }
  for (int part = 0; part < kComponents; ++part) {
    float sum = sums[part];
    for (int step = kLineMeanThreads / 2; step > 0; step /= 2)
      sum += __shfl_xor_sync(~0U, sum, step);
    if (threadIdx.x > 0) continue;
    arguments.line_means[where.row() * kComponents + part] = {first.value(part), sum / kSamples};
  }
}

}  // namespace spectrad::cuda
