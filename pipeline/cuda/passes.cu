#include "pipeline/cuda/passes.hpp"

#include <algorithm>
#include <utility>

#include "common/base/rounding.hpp"
#include "pipeline/cuda/launch.cuh"
#include "pipeline/cuda/runtime.hpp"
#include "pipeline/steps/fixed_pattern.hpp"

namespace spectrad::cuda {
namespace {

constexpr int kLanes = 32;
constexpr int kNarrow = 8;  // So few columns in a block give a large GPU enough blocks.
constexpr int kThreads = 256;
constexpr int kFoldThreads = 128;
// Left to itself, the compiler spills registers for sm_72. Elsewhere it does best with no bound.
#if __CUDA_ARCH__ == 720
constexpr int kFoldBlocksPerSm = 8;
#else
[[maybe_unused]] constexpr int kFoldBlocksPerSm = 0;
#endif
constexpr int kFoldBatch = 4;
constexpr int kMostAverageThreads = 1024;
constexpr int kMostPatternThreads = 1024;
constexpr int kAlignThreads = 1024;

/// One block does it all, so that the shift never leaves the GPU. A warp takes a lag.
__global__ void __launch_bounds__(kAlignThreads, 1) align_kernel(Alignment alignment) {
  __shared__ float coefficients[2 * kMostShift + 3];
  __shared__ float best;
  // Phasors are fetched two turns ahead, so the first ones arrive while the shift is sought.
  const auto phasor = [&](int at) {
    return at < alignment.samples ? alignment.phasors[at] : Complex{};
  };
  Complex next = phasor(threadIdx.x);
  Complex after_next = phasor(threadIdx.x + kAlignThreads);
#pragma unroll 1
  for (int column = threadIdx.x; column < alignment.columns; column += kAlignThreads) {
    smooth_column(alignment, column);
  }
  if (!alignment.is_first) {
    __syncthreads();
#pragma unroll 1
    for (int lag = threadIdx.x / kLanes; lag < alignment.lags(); lag += kAlignThreads / kLanes) {
      Correlation correlation(alignment, lag, threadIdx.x % kLanes, kLanes);
      for (int step = kLanes / 2; step > 0; step /= 2) {
#pragma unroll
        for (float& sum : correlation.sums) sum += __shfl_xor_sync(~0U, sum, step);
      }
      if (threadIdx.x % kLanes == 0) coefficients[lag] = correlation.coefficient();
    }
    __syncthreads();
    if (threadIdx.x == 0) best = best_shift(alignment, coefficients);
    __syncthreads();
  }
  const float shift = alignment.is_first ? 0 : best;
#pragma unroll 1
  for (int sample = threadIdx.x; sample < alignment.samples; sample += kAlignThreads) {
    alignment.ramped[sample] = next * ramp_at(alignment, sample, shift);
    next = after_next;
    after_next = phasor(sample + 2 * kAlignThreads);
  }
}

/// A block takes a few columns of one channel. Each team of threads, along z, takes a run of
/// segments. Where that would not fill the GPU, a team has one segment, and its members along y
/// divide the lines.
__global__ void __launch_bounds__(kMostPatternThreads) pattern_kernel(PatternSearch all) {
  const PatternSearch search = all.of_channel(blockIdx.x);
  __shared__ DeviationSums of_member[kMostPatternThreads];
  __shared__ Segment of_team[kMostPatternThreads];
  const int own_column = blockIdx.y * blockDim.x + threadIdx.x;
  const int column = min(own_column, search.columns - 1);
  const auto slot = [](unsigned member, unsigned team) {
    return (team * blockDim.y + member) * blockDim.x + threadIdx.x;
  };
  const int first = search.segments * threadIdx.z / blockDim.z;
  const int end = search.segments * (threadIdx.z + 1) / blockDim.z;
  Segment best{};
  for (int segment = first; segment < end; ++segment) {
    const InputView lines = search.bins.from_row(segment * search.segment_lines);
    SegmentSums sums(lines.row<const Complex>(0)[column]);
#pragma unroll 8
    for (int line = 1 + threadIdx.y; line < search.segment_lines; line += blockDim.y) {
      sums.add(lines.row<const Complex>(line)[column]);
    }
    if (blockDim.y > 1) {
      of_member[slot(threadIdx.y, threadIdx.z)] = sums.sums();
      __syncthreads();
      for (unsigned y = 1; threadIdx.y == 0 && y < blockDim.y; ++y) {
        sums.add(of_member[slot(y, threadIdx.z)]);
      }
    }
    const Segment found = sums.result(search.segment_lines);
    if (segment == first || found.variance < best.variance) best = found;
  }
  if (threadIdx.y == 0) of_team[slot(0, threadIdx.z)] = best;
  __syncthreads();
  if (threadIdx.y != 0 || threadIdx.z != 0) return;
  for (unsigned team = 1; team < blockDim.z; ++team) {
    if (of_team[slot(0, team)].variance < best.variance) best = of_team[slot(0, team)];
  }
  if (own_column == column) search.pattern[column] = best.mean;
}

/// Adds some rows, `step` apart. All are found before any is read, so that no branch lies between
/// their loads, which then overlap.
template <MomentSource::Holds kHolds, class Sum, int... kTurns>
__device__ __forceinline__ void add_rows(const AveragedRows<kHolds>& rows, int first, int step,
                                         int column, Sum& sum,
                                         std::integer_sequence<int, kTurns...> /*turns*/) {
  const MomentRow<kHolds> found[]{rows[min(first + kTurns * step, rows.size() - 1)]...};
  const Moments terms[]{found[kTurns][column]...};
  (sum.add(first + kTurns * step < rows.size() ? terms[kTurns] : Moments{}), ...);
}

/// A block takes some columns of one row of means. Its threads along y divide the rows behind it.
/// The compiler would spill registers to make room for a second block.
template <MomentSource::Holds kHolds, class Sum, bool kJoinsChannels>
__global__ void __launch_bounds__(kMostAverageThreads, 1) average_kernel(Averaging averaging) {
  __shared__ Moments parts[kMostAverageThreads];
  if (!kJoinsChannels) averaging.joined = 1;  // Knowing it saves a division for each row.
  const int row = blockIdx.x;
  const int column = blockIdx.y * blockDim.x + threadIdx.x;
  const AveragedRows<kHolds> rows(averaging, row);
  const int count = column < averaging.columns ? rows.size() : 0;
  Sum sum;
  constexpr int kInFlight = kHolds == MomentSource::Holds::magnitudes ? 8 : 4;
#pragma unroll 1
  for (int first = threadIdx.y; first < count; first += kInFlight * blockDim.y) {
    add_rows(rows, first, blockDim.y, column, sum, std::make_integer_sequence<int, kInFlight>());
  }
  const unsigned slot = threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) parts[slot] = sum.sum();
    __syncthreads();
    if (threadIdx.y < half) sum.add(parts[slot + half * blockDim.x]);
  }
  if (threadIdx.y == 0 && column < averaging.columns) {
    store_mean(averaging, row, column, rows.finish(sum.sum()));
  }
}

/// Calls `action(column, sums, moments)` for this thread's columns. It reads several before it
/// writes any, so that their loads overlap.
template <class Row, class Fold, class Action>
__device__ __forceinline__ void for_each_column(RowRange columns, const Row& moments,
                                                const Fold& fold, Action action) {
  constexpr int kInBlock = kFoldBatch * kFoldThreads;
#pragma unroll 1
  for (int first = columns.first + blockIdx.y * kInBlock + threadIdx.x; first < columns.end;
       first += gridDim.y * kInBlock) {
    Sums sums[kFoldBatch]{};
    Moments now[kFoldBatch]{};
#pragma unroll
    for (int i = 0; i < kFoldBatch; ++i) {
      const int column = first + i * kFoldThreads;
      if (column >= columns.end) continue;
      sums[i] = fold.read(column);
      now[i] = moments[column];
    }
#pragma unroll
    for (int i = 0; i < kFoldBatch; ++i) {
      const int column = first + i * kFoldThreads;
      if (column < columns.end) action(column, sums[i], now[i]);
    }
  }
}

/// A block of one warp takes a row, and reads no further than it must.
template <MomentSource::Holds kHolds, Repeats kRepeats>
__global__ void __launch_bounds__(kLanes) edge_kernel(Folding folding) {
  constexpr int kInFlight = 8;
  const int row = blockIdx.x;
  const int bins = folding.output.bins;
  const MomentRow<kHolds> moments(folding.source, row / folding.rows, row % folding.rows);
  const RowFold<kRepeats> fold(folding, row);
  int edge = bins;
  for (int first = 0; first < bins && edge == bins; first += kInFlight * kLanes) {
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int column = min(first + i * kLanes + static_cast<int>(threadIdx.x), bins - 1);
      edge = min(edge, fold.reaches_surface(column, moments[column]) ? column : bins);
    }
    for (int step = kLanes / 2; step > 0; step /= 2) {
      edge = min(edge, __shfl_xor_sync(~0U, edge, step));
    }
  }
  if (threadIdx.x == 0) folding.edges[row] = edge;
}

/// A block takes one row, or its share of one that is not projected.
template <MomentSource::Holds kHolds, Repeats kRepeats>
__global__ void __launch_bounds__(kFoldThreads, kFoldBlocksPerSm) fold_kernel(Folding folding) {
  __shared__ float of_warp[kFoldThreads / kLanes];
  const int row = blockIdx.x;
  const RowRange bins{0, folding.output.bins};
  const MomentRow<kHolds> moments(folding.source, row / folding.rows, row % folding.rows);
  const RowFold<kRepeats> fold(folding, row);
  if (kRepeats != Repeats::each && !folding.ends_place) {
    return for_each_column(bins, moments, fold, [&](int column, Sums sums, Moments now) {
      fold.keep(column, sums, now);
    });
  }
  if (folding.projection == Projection::none) {
    return for_each_column(bins, moments, fold, [&](int column, Sums sums, Moments now) {
      store_value(folding.output, row, column, fold.finish(column, sums, now));
    });
  }

  const RowRange slab = slab_of(folding, row);
  float joined = 0;
  for_each_column(slab, moments, fold, [&](int column, Sums sums, Moments now) {
    joined = project(folding.projection, joined, fold.finish(column, sums, now).re);
  });
  for (int step = kLanes / 2; step > 0; step /= 2) {
    joined = project(folding.projection, joined, __shfl_xor_sync(~0U, joined, step));
  }
  if (threadIdx.x % kLanes == 0) of_warp[threadIdx.x / kLanes] = joined;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < kFoldThreads / kLanes; ++warp) {
    joined = project(folding.projection, joined, of_warp[warp]);
  }
  store_projection(folding, row, slab, joined);
}

__global__ void picture_kernel(Picture picture, Output output) {
  const int row = blockIdx.x;
  const int column = blockIdx.y * kThreads + threadIdx.x;
  if (column >= picture.columns) return;
  const float value = picture.values[static_cast<std::size_t>(row) * picture.columns + column];
  store_value(output, row, column, {value, 0});
}

}  // namespace

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, picture_kernel);
}

void CudaPasses::align(const Alignment& alignment) {
  SPECTRAD_CHECK(launch(align_kernel, {1}, {kAlignThreads}, stream_, alignment));
}

void CudaPasses::find_pattern(const PatternSearch& search) {
  const int teams = std::min(search.segments, kMostPatternThreads / kLanes);
  const int to_fill_gpu = multiprocessors_ * 1024 / teams / search.columns / search.channels;
  const int members = teams < search.segments
                          ? 1
                          : std::clamp(to_fill_gpu, 1, kMostPatternThreads / kNarrow / teams);
  const int columns = members > 1 ? kNarrow : kLanes;
  SPECTRAD_CHECK(launch(pattern_kernel, dim3(search.channels, ceil_div(search.columns, columns)),
                        dim3(columns, members, teams), stream_, search));
}

void CudaPasses::average(const Averaging& averaging) {
  // Long averages leave few rows, too few to fill the GPU unless threads share each.
  const int terms = averaging.count * averaging.joined;
  const int rows = averaging.channels * averaging.rows;
  const bool is_few =
      terms >= 256 && rows * ceil_div(averaging.columns, kLanes) < multiprocessors_ / 2;
  const int width = terms < 32 ? kThreads : is_few ? kNarrow : kLanes;
  const int depth = (terms < 256 ? kThreads : is_few ? 2 * kThreads : kMostAverageThreads) / width;
  const dim3 grid(rows, ceil_div(averaging.columns, width));
  with_variant(averaging, [&](auto holds, auto sum) {
    constexpr MomentSource::Holds kHolds = decltype(holds)::value;
    const auto kernel = averaging.joined > 1 ? average_kernel<kHolds, decltype(sum), true>
                                             : average_kernel<kHolds, decltype(sum), false>;
    SPECTRAD_CHECK(launch(kernel, grid, {dim3(width, depth)}, stream_, averaging));
  });
}

void CudaPasses::find_edges(const Folding& folding) {
  const dim3 grid(folding.channels * folding.rows);
  with_variant(folding, [&](auto holds, auto repeats) {
    const auto kernel = edge_kernel<decltype(holds)::value, decltype(repeats)::value>;
    SPECTRAD_CHECK(launch(kernel, grid, {kLanes}, stream_, folding));
  });
}

void CudaPasses::fold(const Folding& folding) {
  // A few rows would leave most of the GPU idle, so blocks share them.
  const int rows = folding.channels * folding.rows;
  const bool shares_rows = folding.projection == Projection::none && rows < 256;
  const dim3 grid(rows, shares_rows ? ceil_div(folding.output.bins, kFoldBatch * kFoldThreads) : 1);
  with_variant(folding, [&](auto holds, auto repeats) {
    const auto kernel = fold_kernel<decltype(holds)::value, decltype(repeats)::value>;
    SPECTRAD_CHECK(launch(kernel, grid, {kFoldThreads}, stream_, folding));
  });
}

void CudaPasses::clear(const Picture& picture) {
  // A float whose bits are all set is a NaN.
  SPECTRAD_CHECK(cudaMemsetAsync(picture.values, 0xff,
                                 sizeof(float) * picture.rows * picture.columns, stream_));
}

void CudaPasses::store(const Picture& picture, const Output& output) {
  const dim3 grid(picture.rows, ceil_div(picture.columns, kThreads));
  SPECTRAD_CHECK(launch(picture_kernel, grid, {kThreads}, stream_, picture, output));
}

}  // namespace spectrad::cuda
