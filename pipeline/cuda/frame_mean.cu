// The mean of a frame's lines.
#include "pipeline/cuda/code_decoder.cuh"
#include "pipeline/cuda/kernels.hpp"
#include "pipeline/cuda/launch.cuh"
#include "pipeline/sample_reader.hpp"

namespace spectrad::cuda {
namespace {

constexpr int kColumns =
    32;  // Of a block: one for each lane, and so a large GPU has enough blocks.
constexpr int kMeanWarps = 16;
constexpr int kMeanThreads = 32 * kMeanWarps;

template <int kWidth>
struct BlockSums {
  /// Each warp's part is `kWidth` rows of the block's columns.
  alignas(float4) float of_thread[kMeanThreads * kWidth];
  float first_line[kColumns];
  float of_warp[kMeanWarps][kColumns];
};

/// A thread sums `kWidth` neighbouring columns over its share of the lines. `read(line, column,
/// values)` gives them, plus `bias`. What is summed is the difference from the first line, which
/// keeps a float sum small and so nearly exact.
template <int kWidth, class Read>
__device__ __forceinline__ void average_columns(const Steps& steps, Read read, float bias,
                                                BlockSums<kWidth>& block, float* mean) {
  constexpr int kAcross = kColumns / kWidth;
  const int in_block = threadIdx.x % kAcross * kWidth;
  const int column = blockIdx.x * kColumns + in_block;
  const int columns = steps.samples * steps.components;
  float first[kWidth]{};
  float sums[kWidth]{};
  if (column < columns) {
    read(0, column, first);
    constexpr int kDown = kMeanThreads / kAcross;
    for (int line = threadIdx.x / kAcross; line < steps.lines;) {
      // With no branch among them, these loads are all in flight at once. Line 0 adds nothing.
#pragma unroll
      for (int turn = 0; turn < 8; ++turn, line += kDown) {
        float values[kWidth];
        read(line < steps.lines ? line : 0, column, values);
        for (int i = 0; i < kWidth; ++i) sums[i] += values[i] - first[i];
      }
    }
  }
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    block.of_thread[threadIdx.x * kWidth + i] = sums[i];
    if (threadIdx.x < kAcross) block.first_line[in_block + i] = first[i] - bias;
  }
  __syncwarp();
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  float of_warp = 0;
  for (int i = 0; i < kWidth; ++i)
    of_warp += block.of_thread[(warp * kWidth + i) * kColumns + lane];
  block.of_warp[warp][lane] = of_warp;
  __syncthreads();

  const int own_column = blockIdx.x * kColumns + threadIdx.x;
  if (threadIdx.x >= kColumns || own_column >= columns) return;
  float sum = 0;
  for (const auto& row : block.of_warp) sum += row[lane];
  mean[own_column] = block.first_line[threadIdx.x] + sum / steps.lines;
}

__global__ void __launch_bounds__(kMeanThreads)
    mean_of_any_kernel(Steps steps, InputView input, float* mean) {
  __shared__ BlockSums<1> block;
  with_reader(steps, input, [&](auto read) {
    const auto read_one = [&](int line, int column, float* value) { *value = read(line, column); };
    average_columns<1>(steps, read_one, 0, block, mean);
  });
}

/// For 16-bit codes that lie in whole vectors.
__global__ void __launch_bounds__(kMeanThreads, 2)
    mean_of_vectors_kernel(Steps steps, CodeDecoder decode, InputView input, float* mean) {
  __shared__ BlockSums<8> block;
  const auto read_eight = [&](int line, int column, float* values) {
    const uint4 vector = __ldg(input.row<const uint4>(line) + column / 8);
    const unsigned words[]{vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (int i = 0; i < 8; ++i) values[i] = decode.biased(words[i / 2], i % 2);
  };
  average_columns<8>(steps, read_eight, decode.zero, block, mean);
}

}  // namespace

cudaError_t launch_frame_mean(const Steps& steps, InputView input, float* mean,
                              cudaStream_t stream) {
  const int values = steps.samples * steps.components;
  const int blocks = (values + kColumns - 1) / kColumns;
  if (bits_of(steps.format) == 16 && values % 8 == 0 && input.aligned_to(sizeof(uint4))) {
    return launch(mean_of_vectors_kernel, blocks, {kMeanThreads}, stream, steps,
                  CodeDecoder::of(steps.format, steps.shift), input, mean);
  }
  return launch(mean_of_any_kernel, blocks, {kMeanThreads}, stream, steps, input, mean);
}

}  // namespace spectrad::cuda
