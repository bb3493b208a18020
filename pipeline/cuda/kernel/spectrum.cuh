// A line's bins, as the FFT leaves them in its group's registers.
#pragma once

#include "pipeline/cuda/kernel/fft.cuh"

namespace spectrad::cuda {

/// If so, the bins of each slot are a run that starts at a multiple of kThreads.
constexpr bool kFullRounds = kRows % kThreads == 0;
constexpr int kPairs = kSlots / 2;

/// Thread 0's bin in that slot. The other threads have the next ones.
__forceinline__ int first_bin_of(int slot) {
  return slot % kRounds * kThreads + slot / kRounds * kRows;
}

__forceinline__ bool has_slot(const Group& group, int slot) {
  return group.has(slot % kRounds, kRows);
}

__forceinline__ int bin_in(const Group& group, int slot) {
  return row_of(group, slot % kRounds) + slot / kRounds * kRows;
}

/// Which bins a thread has, numbered as its sites. A complex line's are its slots. A real line's
/// points k and kPoints - k give its bins of those numbers, as in split_bins(). Pair i, with k in
/// slot i, makes sites i and kPairs + i, and thread 0 has bin kPoints / 2 at the last site. Each
/// site has a mirror image in the upper half of the spectrum, whose number is higher by kCount.
struct Sites {
  static constexpr int kCount = kComplex ? kSlots : kSlots + 1;

  __forceinline__ static int bin(const Group& group, int site) {
    const int own = site % kCount;
    const int k = own == kSlots ? kPoints / 2 : bin_in(group, kComplex ? own : own % kPairs);
    const int lower = kComplex || own < kPairs ? k : kPoints - k;
    return site < kCount || lower == 0 ? lower : kFftSize - lower;
  }

  /// Calls `put(first, lane, exists, make(site))` for bin first + lane, where all threads have the
  /// same `first`. It exists in one call alone. Without `kUpper`, a real line's upper half is left
  /// out.
  template <bool kUpper, class Make, class Put>
  __forceinline__ static void for_each(const Group& group, Make make, Put put) {
    if constexpr (kComplex) {
#pragma unroll
      for (int slot = 0; slot < kSlots; ++slot) {
        const int first = first_bin_of(slot);
        if (kMirrored && first > kFftSize / 2) continue;
        const int bin = first + group.thread;
        const bool exists = has_slot(group, slot) && (!kMirrored || bin <= kFftSize / 2);
        put(first, group.thread, exists, make(slot));
        if constexpr (kMirrored && kUpper) {
          put(kFftSize - first - kThreads + 1, kThreads - 1 - group.thread,
              exists && bin > 0 && bin < kFftSize / 2, make(kCount + slot));
        }
      }
    } else {
      constexpr int kHalves = kUpper ? 2 : 1;
      decltype(make(0)) before[kHalves];
#pragma unroll
      for (int half = 0; half < kHalves; ++half) {
        before[half] = make(kSlots + half * kCount);
        if (!kFullRounds) put(half * kPoints + kPoints / 2, 0, group.thread == 0, before[half]);
      }
#pragma unroll
      for (int i = kPairs - 1; i >= 0; --i) {
#pragma unroll
        for (int half = 0; half < kHalves; ++half) {
          const auto rising = make(half == 0 ? i : kCount + kPairs + i);
          const auto falling = make(half == 0 ? kPairs + i : kCount + i);
          put(half * kPoints + first_bin_of(i), group.thread, has_slot(group, i), rising);
          const int top = (half + 1) * kPoints - first_bin_of(i);
          if constexpr (kFullRounds) {
            // Half of the bins fall as the thread's number rises. Thread 0 takes its from the pair
            // before, which keeps the group's run aligned.
            put(top - kThreads, group.partner(), true, group.thread == 0 ? before[half] : falling);
            before[half] = falling;
          } else {
            put(top - kThreads + 1, kThreads - 1 - group.thread,
                has_slot(group, i) && (i > 0 || group.thread > 0), falling);
          }
        }
      }
    }
  }
};

using SplitTwiddles = Table<Factor, (kKeepsTwiddles && !kComplex ? kPairs : 0), first_bin_of>;

/// A real line's bins are finished only as they are asked for, which spreads the stores over that
/// work.
class Spectrum {
 public:
  __forceinline__ Spectrum(const Group& group, const Point (&points)[kHeld],
                           const PassTwiddles& twiddles, const SplitTwiddles& split_twiddles) {
    fft(group, twiddles, points, slots_);
    if constexpr (!kComplex) {
      middle_ = slots_[kPairs];
      exchange_mirrors(group);
#pragma unroll
      for (int i = 0; i < kPairs; ++i) split_twiddles_[i] = split_twiddles[i];
    }
  }

  /// The bin at a site under Sites::kCount, of line `which`.
  __forceinline__ Complex at(int site, int which) const {
    if constexpr (kComplex) return Precision::of_line(slots_[site], which);
    if (site == kSlots) return middle_bin(Precision::of_line(middle_, which));
    const Point z = slots_[site % kPairs];
    const Point mirror = slots_[kSlots - 1 - site % kPairs];
    Point even{z.re + mirror.re, z.im - mirror.im};
    Point odd{z.im + mirror.im, mirror.re - z.re};
    butterfly(even, odd, split_twiddles_[site % kPairs]);
    return site < kPairs ? Precision::of_line(even, which)
                         : conjugate(Precision::of_line(odd, which));
  }

 private:
  /// Slot kSlots - 1 - i gets point kPoints - k, for the point k in slot i.
  __forceinline__ void exchange_mirrors(const Group& group) {
    if constexpr (kFullRounds && kThreads <= 32) {
      const auto from_partner = [&](Real mine) {
        return Precision::shuffle(group.warp_mask(), mine, group.partner(), kThreads);
      };
#pragma unroll
      for (int i = kPairs - 1; i >= 0; --i) {
        // Thread 0 is its own partner, one slot along.
        const Point mine = group.thread == 0 ? Point{slots_[(kSlots - i) % kSlots]}
                                             : Point{slots_[kSlots - 1 - i]};
        slots_[kSlots - 1 - i] = {from_partner(mine.re), from_partner(mine.im)};
      }
    } else {
      group.sync();
      if (group.thread == 0) group.tile[kPoints / 2] = slots_[0];
#pragma unroll
      for (int i = 0; i < kPairs; ++i) {
        if (has_slot(group, i)) (group.tile + group.thread)[first_bin_of(i)] = slots_[kPairs + i];
      }
      group.sync();
#pragma unroll
      for (int i = 0; i < kPairs; ++i) {
        slots_[kSlots - 1 - i] =
            (group.tile - row_of(group, i % kRounds))[kPoints / 2 - i / kRounds * kRows];
      }
    }
  }

  Point slots_[kSlots];
  Point middle_;
  Point split_twiddles_[kPairs];
};

}  // namespace spectrad::cuda
