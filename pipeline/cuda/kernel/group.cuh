// The threads that share a line, the memory that they work in, and the lines that they take.
#pragma once

#include "pipeline/cuda/kernel/arguments.hpp"
#include "pipeline/cuda/kernel/numbers.cuh"

namespace spectrad::cuda {

__forceinline__ Point* shared_memory() {
#ifdef __CUDACC__
  extern __shared__ float4 start[];
  return reinterpret_cast<Point*>(start);
#else
  return static_cast<Point*>(emulator::dynamic_shared_memory());
#endif
}

/// From a quarter of a warp to four warps. Thread t takes items t, t + kThreads, t + 2 kThreads and
/// so on, one at each turn, so that neighbours touch neighbouring memory. The fused kernel's group
/// has a whole line, and one beside cuFFT has kHeld turns of it.
struct Group {
  static constexpr bool kHasWholeLine = kPoints <= kThreads * kHeld;

  int number = kGroupsInBlock == 1 ? 0 : threadIdx.x / kThreads;  ///< In its block.
  int thread = kGroupsInBlock == 1 ? threadIdx.x : threadIdx.x % kThreads;
  int first_item = kHasWholeLine ? 0 : blockIdx.y * kThreads * kHeld;
  /// Shared memory, which holds in turn the decoded line, the FFT's transpose and the results.
  /// Whoever fills it syncs first. The groups of a warp touch the same places of theirs at once, so
  /// each starts in another quarter of the banks.
  Point* tile = shared_memory() + number * kTileStride + number % 2 * 8 + number / 2 * 4;

  __forceinline__ int item(int turn) const { return first_item + thread + turn * kThreads; }

  /// Points to item(turn) of an array. Added in this order, all turns share one address register.
  template <class Item>
  __forceinline__ Item* address(Item* items, int turn) const {
    return items + item(0) + turn * kThreads;
  }

  /// Whether item(turn) < count. For all turns but one, that is known beforehand.
  __forceinline__ bool has(int turn, int count) const {
    const int first = first_item + turn * kThreads;
    const bool all_blocks_are_full = count == kPoints && count % (kThreads * kHeld) == 0;
    if (kHasWholeLine ? first + kThreads <= count : all_blocks_are_full) return true;
    return first < count && first + thread < count;
  }

  /// The thread whose number, added to this one's, gives a multiple of kThreads.
  __forceinline__ int partner() const { return (kThreads - thread) & (kThreads - 1); }

  template <class Value>
  __forceinline__ Value* tile_of() const {
    return reinterpret_cast<Value*>(tile);
  }

  __forceinline__ unsigned warp_mask() const {
    return kThreads >= 32 ? ~0U : ((1U << kThreads % 32) - 1) << number * kThreads;
  }

  __forceinline__ void sync() const {
    if constexpr (kThreads > 32) {
      __syncthreads();
    } else {
      __syncwarp(warp_mask());
    }
  }

  /// Joins all threads' values, in a fixed order, and gives each thread the result.
  template <class Join>
  __forceinline__ float reduce(float value, Join join) const {
#pragma unroll
    for (int step = (kThreads < 32 ? kThreads : 32) / 2; step > 0; step /= 2) {
      value = join(value, __shfl_xor_sync(warp_mask(), value, step));
    }
    if constexpr (kThreads > 32) {
      __shared__ float of_warp[4];
      if (thread % 32 == 0) of_warp[thread / 32] = value;
      sync();
      value = of_warp[0];
      for (int warp = 1; warp < kThreads / 32; ++warp) value = join(value, of_warp[warp]);
      sync();
    }
    return value;
  }

  __forceinline__ float sum(float value) const {
    return reduce(value, [](float a, float b) { return a + b; });
  }
};

/// A line of one channel. Both are counted among the kept ones.
struct Where {
  int line;
  int channel;

  __forceinline__ static Where of_row(unsigned row) {
    return {static_cast<int>(row / kChannels), static_cast<int>(row % kChannels)};
  }

  /// Its row in the scratch memory.
  __forceinline__ std::size_t row() const { return std::size_t{1} * line * kChannels + channel; }
};

/// The lines that one group takes, all of one channel. A group that sums has a run of neighbours,
/// and any other takes turns with the rest. Channels come first, since they share cache lines.
struct Share {
  __forceinline__ explicit Share(Where only)
      : channel(only.channel), first(only.line), end(only.line + 1) {}

  __forceinline__ Share(const Arguments& arguments, const Group& group) {
    const Where row = Where::of_row(blockIdx.x * kGroupsInBlock + group.number);
    number = row.line;
    channel = row.channel;
    if constexpr (kSummed < 0) {
      first = number * kLines;
      end = arguments.lines;
      step = arguments.shares * kLines;
    } else {
      const int part = number % arguments.parts;
      const int least = arguments.average / arguments.parts;
      const int longer = arguments.average % arguments.parts;
      first = number / arguments.parts * arguments.average + part * least + min(part, longer);
      end = min(first + least + (part < longer ? 1 : 0), arguments.lines);
      step = kLines;
    }
    is_empty = number >= arguments.shares || first >= end;
  }

  /// The last of an odd number of lines is paired with itself.
  __forceinline__ Where at(int line, int which) const {
    return {which == 0 ? line : min(line + which, end - 1), channel};
  }

  int number;
  int channel;
  int first;
  int end;
  int step;
  bool is_empty;
};

/// One thread's entries of a table, of which the i-th lies `kOffsetOf(i)` behind its first. The
/// first `kKept` stay in its registers from line to line.
template <class Entry, int kKept, int (*kOffsetOf)(int)>
class Table {
 public:
  using Value = decltype(read_table(static_cast<const Entry*>(nullptr)));

  __forceinline__ Table(const std::byte* const& entries, const Group& group)
      : entries_(entries), group_(group) {
#pragma unroll
    for (int i = 0; i < kKept; ++i) kept_[i] = read(i);
  }

  __forceinline__ Value operator[](int i) const {
    return i < kKept ? Value{kept_[i]} : read(i);
  }

 private:
  __forceinline__ Value read(int i) const {
    return read_table(group_.address(reinterpret_cast<const Entry*>(entries_), 0) + kOffsetOf(i));
  }

  const std::byte* const& entries_;
  const Group& group_;
  Value kept_[kKept + 1];
};

}  // namespace spectrad::cuda
