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
  Point* const row = reinterpret_cast<Point*>(arguments.spectra) + where.row() * kPoints;
#pragma unroll
  for (int turn = 0; turn < kHeld; ++turn) {
    if (group.has(turn, kPoints)) *group.address(row, turn) = points[turn];
  }
}

/// The same as the fused kernel's Sites, for points that are read in order. A real line's points k
/// and kPoints - k give its bins of those numbers, as sites `turn` and kHeld + `turn`.
struct StoredSites {
  static constexpr int kCount = kComplex ? kHeld : 2 * kHeld;
  static constexpr int kItems = kComplex ? kPoints : kPoints / 2 + 1;

  __forceinline__ static int bin(const Group& group, int site) {
    const int k = min(group.item(site % kHeld), kItems - 1);
    const int lower = site % kCount < kHeld ? k : kPoints - k;
    return site < kCount || lower == 0 ? lower : kFftSize - lower;
  }

  template <bool kUpper, class Make, class Put>
  __forceinline__ static void for_each(const Group& group, Make make, Put put) {
    const int lane = group.item(0);
#pragma unroll
    for (int turn = 0; turn < kHeld; ++turn) {
      const int first = turn * kThreads;
      const bool exists = group.has(turn, kMirrored ? kFftSize / 2 + 1 : kItems);
      put(first, lane, exists, make(turn));
      if constexpr (kMirrored && kUpper) {
        const bool has_mirror = group.has(turn, (kFftSize + 1) / 2) && (turn > 0 || lane > 0);
        put(kFftSize - first, -lane, has_mirror, make(kCount + turn));
      }
      if constexpr (!kComplex) {
        // The middle point is its own partner, and bins 0 and kPoints are their own mirrors.
        const bool has_partner = group.has(turn, (kPoints + 1) / 2);
        const bool has_mirror = turn > 0 || lane > 0;
        put(kPoints - first, -lane, has_partner, make(kHeld + turn));
        if (!kUpper) continue;
        put(kFftSize - first, -lane, exists && has_mirror, make(kCount + turn));
        put(kPoints + first, lane, has_partner && has_mirror, make(kCount + kHeld + turn));
      }
    }
  }
};

/// A thread's bins of one line, from what cuFFT has made of its points.
class StoredSpectrum {
 public:
  __forceinline__ StoredSpectrum(const Arguments& arguments, const Group& group, Where where) {
    const Complex* const row = arguments.spectra + where.row() * kPoints;
    const auto* const twiddles = reinterpret_cast<const Complex*>(arguments.split_twiddles);
#pragma unroll
    for (int turn = 0; turn < kHeld; ++turn) {
      if (!group.has(turn, StoredSites::kItems)) continue;
      points_[turn] = read_table(group.address(row, turn));
      if constexpr (!kComplex) {
        const Complex* const mirror = row - group.item(0) + (kPoints - turn * kThreads);
        mirrors_[turn] = read_table(turn == 0 && group.item(0) == 0 ? row : mirror);
        twiddles_[turn] = read_table(group.address(twiddles, turn));
      }
    }
  }

  __forceinline__ Complex at(int site) const {
    const int turn = site % kHeld;
    if constexpr (kComplex) return points_[turn];
    const BinPair pair = split_bins(points_[turn], mirrors_[turn], twiddles_[turn]);
    return site < kHeld ? pair.at_k : pair.at_half_less_k;
  }

 private:
  Complex points_[kHeld]{};
  Complex mirrors_[kHeld]{};
  Complex twiddles_[kHeld]{};
};

extern "C" __global__ void __launch_bounds__(kThreads) store(const Arguments arguments) {
  load_parameters(arguments);
  const Group group{};
  const Share share(arguments, group);
  if (share.is_empty) return;

  Sink<StoredSites> sink(arguments, group, share);
  for (int line = first_line_of(share); line < share.end; line += share.step) {
    const StoredSpectrum spectrum(arguments, group, share.at(line, 0));
    sink.take(line, [&](int site) { return spectrum.at(site); });
    if (!kLoops) break;
  }
  sink.finish();
}

}  // namespace spectrad::cuda
