// The mean of a frame's lines.
#pragma once

#include "pipeline/cuda/kernel/samples.cuh"

namespace spectrad::cuda {

/// A block takes a few columns of one channel. A thread sums one piece of them over its share of
/// the lines. It sums the difference from the first line, which keeps a float sum nearly exact.
extern "C" __global__ void __launch_bounds__(kFrameMeanThreads, 2)
    frame_means(Arguments arguments) {
  arguments.input = arguments.mean_input;
  arguments.lines = arguments.mean_lines;
  using MeanPiece = Piece<kMeanAccess, kMeanRun>;
  constexpr int kAcross = kFrameMeanColumns / kMeanRun;
  constexpr int kDown = kFrameMeanThreads / kAcross;
  constexpr int kWarps = kFrameMeanThreads / 32;
  constexpr int kInFlight = 8;
  const int channel = blockIdx.x % kChannels;
  const int first_column = blockIdx.x / kChannels * kFrameMeanColumns;
  const int across = threadIdx.x % kAcross;
  const int index = min(first_column / kMeanRun + across, kValues / kMeanRun - 1);
  const auto read = [&](int line) {
    return MeanPiece::read(Line::of(arguments, {line < arguments.lines ? line : 0, channel}),
                           index);
  };

  const MeanPiece first = read(0);
  float sums[kMeanRun]{};
  for (int line = threadIdx.x / kAcross; line < arguments.lines; line += kInFlight * kDown) {
    MeanPiece pieces[kInFlight];
#pragma unroll
    for (int turn = 0; turn < kInFlight; ++turn) pieces[turn] = read(line + turn * kDown);
#pragma unroll
    for (int turn = 0; turn < kInFlight; ++turn) {
#pragma unroll
      for (int i = 0; i < kMeanRun; ++i) sums[i] += pieces[turn].value(i) - first.value(i);
    }
  }

  __shared__ float firsts[kFrameMeanColumns];
  __shared__ float of_warp[kWarps][kFrameMeanColumns];
#pragma unroll
  for (int i = 0; i < kMeanRun; ++i) {
    for (int step = kAcross; step < 32; step *= 2) sums[i] += __shfl_xor_sync(~0U, sums[i], step);
    if (threadIdx.x % 32 < kAcross) of_warp[threadIdx.x / 32][across * kMeanRun + i] = sums[i];
    if (threadIdx.x < kAcross) firsts[across * kMeanRun + i] = first.value(i);
  }
  __syncthreads();

  const int column = first_column + threadIdx.x;
  if (threadIdx.x >= kFrameMeanColumns || column >= kValues) return;
  float sum = 0;
  for (int warp = 0; warp < kWarps; ++warp) sum += of_warp[warp][threadIdx.x];
  arguments.frame_means[std::size_t{kBackgroundPitch} * channel + column] =
      firsts[threadIdx.x] + sum / arguments.lines;
}

}  // namespace spectrad::cuda
