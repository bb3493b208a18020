#include "common/base/histogram.hpp"

#include <algorithm>
#include <numeric>

#include "common/base/clock.hpp"

namespace spectrad {
namespace {

// The bounds are nearly geometric, but include 1, 2 and 5, so that a coarse export has round ones.
constexpr auto kBoundsNs = [] {
  constexpr std::array<std::uint64_t, 20> kDecade{1000, 1120, 1250, 1400, 1600, 1800, 2000,
                                                  2240, 2500, 2800, 3150, 3550, 4000, 4500,
                                                  5000, 5600, 6300, 7100, 8000, 9000};
  std::array<std::uint64_t, Distribution::kBounds> bounds{};
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    bounds[i] = i < kDecade.size() ? kDecade[i] : 10 * bounds[i - kDecade.size()];
  }
  return bounds;
}();

}  // namespace

std::uint64_t Distribution::bound_ns(std::size_t bucket) {
  return kBoundsNs[bucket];
}

std::uint64_t Distribution::count() const {
  return std::accumulate(buckets.begin(), buckets.end(), std::uint64_t{0});
}

double Distribution::quantile(double fraction) const {
  double rank = fraction * static_cast<double>(count());
  for (std::size_t bucket = 0; bucket < kBounds; ++bucket) {
    const auto held = static_cast<double>(buckets[bucket]);
    if (held > 0 && rank <= held) {
      const double low = bucket == 0 ? 0 : to_seconds(bound_ns(bucket - 1));
      return low + (to_seconds(bound_ns(bucket)) - low) * rank / held;
    }
    rank -= held;
  }
  return to_seconds(kBoundsNs.back());
}

Distribution Distribution::since(const Distribution& earlier) const {
  Distribution added = *this;
  for (std::size_t i = 0; i < buckets.size(); ++i) added.buckets[i] -= earlier.buckets[i];
  added.sum_ns -= earlier.sum_ns;
  return added;
}

void Histogram::add(std::uint64_t ns) {
  const auto bucket = std::lower_bound(kBoundsNs.begin(), kBoundsNs.end(), ns) - kBoundsNs.begin();
  buckets_[static_cast<std::size_t>(bucket)].fetch_add(1, std::memory_order_relaxed);
  sum_ns_.fetch_add(ns, std::memory_order_relaxed);
}

Distribution Histogram::read() const {
  Distribution distribution;
  std::copy(buckets_.begin(), buckets_.end(), distribution.buckets.begin());
  distribution.sum_ns = sum_ns_;
  return distribution;
}

}  // namespace spectrad
