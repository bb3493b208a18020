// All that comes after the FFT. Each line is stored in the outputs that need it alone, and added to
// the sums of the one output that is averaged here.
#pragma once

#include "pipeline/cuda/kernel/own_code.cuh"
#include "pipeline/cuda/kernel/store.cuh"

namespace spectrad::cuda {

using SummedShape = Store<(kSummed < 0 ? 0 : kSummed)>;
constexpr bool kSumsDoppler = kSummed >= 0 && SummedShape::kValue == ValueKind::doppler;
constexpr bool kHoldsMax = kSummed >= 0 && SummedShape::kStatistic == Statistic::max;

/// Doppler needs the line before a share's first.
__forceinline__ int first_line_of(const Share& share) {
  return kSumsDoppler && share.first > 0 ? share.first - 1 : share.first;
}

template <class Sites>
class Sink {
 public:
  __forceinline__ Sink(const Arguments& arguments, const Group& group, const Share& share)
      : arguments_(arguments), group_(group), share_(share) {}

  /// `bin_at(site)` gives the line's bins, for sites under Sites::kCount.
  template <class BinAt>
  __forceinline__ void take(int line, BinAt bin_at) {
    const Where where{line, share_.channel};
    const auto at = [&](int site) {
      const Complex bin = bin_at(site % Sites::kCount);
      return own_bin(site < Sites::kCount ? bin : conjugate(bin),
                     position_of(arguments_, where, Sites::bin(group_, site)));
    };
    const bool is_own = !kSumsDoppler || line >= share_.first;
    if (is_own) store_line(where, at);
    if (kSummed >= 0 && !is_absent(line)) add(is_own, at);
  }

  /// Stores the sums.
  __forceinline__ void finish() const {
    if (kSummed < 0 || !is_wanted<(kSummed < 0 ? 0 : kSummed)>()) return;
    const Destination& destination = arguments_.destinations[kSummed < 0 ? 0 : kSummed];
    if (share_.number >= arguments_.lines / arguments_.average * arguments_.parts) return;
    const float weight = part_weight();
    store_row<SummedShape, Sites>(destination, group_, {share_.number, share_.channel},
                                  [&](int site) {
                                    Moments sum = sums_[site % kSums];
                                    if (site >= kSums) sum.im = -sum.im;
                                    return unscaled(weight * sum);
                                  });
  }

 private:
  /// A real line's upper half mirrors its lower, unless the user's code changes that. Sums that no
  /// column needs cost nothing, since the compiler drops them.
  static constexpr int kSums = Sites::kCount * (kHasOwnBin && (!kComplex || kMirrored) ? 2 : 1);

  /// The kernel is not launched for a frame that no output wants.
  template <int kIndex>
  __forceinline__ bool is_wanted() const {
    return kStores == 1 || arguments_.destinations[kIndex].output.view.data != nullptr;
  }

  __forceinline__ bool is_absent(int line) const {
    return kLead > 0 && line < arguments_.absent_rows;
  }

  /// A row is the mean of its parts, or the highest of them.
  __forceinline__ float part_weight() const {
    if constexpr (kLead == 0) return kHoldsMax ? 1 : arguments_.part_weight;
    const RowLines lines{arguments_.average, arguments_.absent_rows};
    const int present = lines.present(share_.number / arguments_.parts);
    if (present == 0) return not_a_number();
    return kHoldsMax ? 1 : arguments_.parts * reciprocal(present);
  }

  __forceinline__ Moments unscaled(Moments moments) const {
    const float gain = kHalfPrecision ? arguments_.gain : 1;
    return {gain * gain * moments.power, gain * moments.re, gain * moments.im};
  }

  template <int kIndex = 0, class BinAt>
  __forceinline__ void store_line(Where where, BinAt at) const {
    if constexpr (kIndex != kSummed) {
      if (is_wanted<kIndex>()) {
        store_row<Store<kIndex>, Sites>(
            arguments_.destinations[kIndex], group_, where, [&](int site) {
              const Complex bin =
                  is_absent(where.line) ? Complex{not_a_number(), not_a_number()} : at(site);
              return unscaled({power_of(bin), bin.re, bin.im});
            });
      }
    }
    if constexpr (kIndex + 1 < kStores) store_line<kIndex + 1>(where, at);
  }

  template <class BinAt>
  __forceinline__ void add(bool counts, BinAt at) {
#pragma unroll
    for (int site = 0; site < kSums; ++site) {
      const Complex bin = at(site);
      const Complex quantity = kSumsDoppler ? bin * conjugate(before_[site]) : bin;
      Moments& sum = sums_[site];
      if constexpr (kHoldsMax) {
        sum.power = higher_of(sum.power, power_of(bin));
      } else if (counts) {
        sum = {fmaf(bin.re, bin.re, fmaf(bin.im, bin.im, sum.power)), sum.re + quantity.re,
               sum.im + quantity.im};
      }
      before_[site] = bin;
    }
  }

  const Arguments& arguments_;
  const Group& group_;
  const Share& share_;
  Moments sums_[kSums]{};
  Complex before_[kSums]{};
};

}  // namespace spectrad::cuda
