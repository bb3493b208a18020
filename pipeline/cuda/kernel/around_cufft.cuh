// The fused kernel's load and store as kernels of their own, for cuFFT to run between.
#pragma once

#include "pipeline/cuda/kernel/load.cuh"
#include "pipeline/cuda/kernel/sink.cuh"

namespace spectrad::cuda {

extern "C" __global__ void __launch_bounds__(kThreads) window(const Arguments arguments) {
  load_parameters(arguments);
  const Group group{};
  const Where where = Where::of_row(blockIdx.x);
  const Share share(where);

  Loader loader;
  Point points[kHeld];
  loader.fetch(arguments, group, share, where.line);
  loader.load(arguments, group, share, where.line, Weights(arguments.weights, group), points);
  Point* const row = static_cast<Point*>(arguments.windowed) + where.row() * kPoints;
#pragma unroll
  for (int turn = 0; turn < kHeld; ++turn) {
    if (group.has(turn, kPoints)) *group.address(row, turn) = points[turn];
  }
}

/// cuFFT gives a real line's bins up to the middle one.
constexpr int kStoredBins = kComplex ? kPoints : kPoints + 1;

/// The same as the fused kernel's Sites, for bins that are read in order. A real line's middle bin
/// is the last site of its first thread.
struct StoredSites {
  static constexpr int kCount = kComplex ? kHeld : kHeld + 1;

  __forceinline__ static bool exists(const Group& group, int site) {
    return site < kHeld ? group.has(site, kPoints) : group.item(0) == 0;
  }

  __forceinline__ static int bin(const Group& group, int site) {
    const int own = site % kCount;
    const int stored = own == kHeld ? kPoints : min(group.item(own), kPoints - 1);
    return site < kCount || stored == 0 ? stored : kFftSize - stored;
  }

  template <bool kUpper, class Make, class Put>
  __forceinline__ static void for_each(const Group& group, Make make, Put put) {
#pragma unroll
    for (int turn = 0; turn < kHeld; ++turn) {
      put(turn * kThreads, group.item(0), exists(group, turn), make(turn));
      if constexpr (kUpper && !kComplex) {
        put(kFftSize - turn * kThreads, -group.item(0),
            exists(group, turn) && (turn > 0 || group.item(0) > 0), make(kCount + turn));
      }
    }
    if constexpr (kUpper && !kComplex) put(kPoints, 0, exists(group, kHeld), make(kHeld));
  }
};

extern "C" __global__ void __launch_bounds__(kThreads) store(const Arguments arguments) {
  load_parameters(arguments);
  const Group group{};
  const Share share(arguments, group);
  if (share.is_empty) return;

  Sink<StoredSites> sink(arguments, group, share);
  for (int line = first_line_of(share); line < share.end; line += share.step) {
    const Complex* const row = arguments.spectra + share.at(line, 0).row() * kStoredBins;
    Complex bins[StoredSites::kCount]{};
#pragma unroll
    for (int site = 0; site < StoredSites::kCount; ++site) {
      if (!StoredSites::exists(group, site)) continue;
      bins[site] = read_table(site < kHeld ? group.address(row, site) : row + kPoints);
    }
    sink.take(line, [&](int site) { return bins[site]; });
    if (!kLoops) break;
  }
  sink.finish();
}

}  // namespace spectrad::cuda
