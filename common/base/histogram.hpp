#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace spectrad {

/// A snapshot of a Histogram: counts of durations from 1 us to 100 s, in buckets about 12% wide.
struct Distribution {
  static constexpr std::size_t kBounds = 8 * 20 + 1;

  /// The longest duration that falls into a bucket. The bucket after the last bound takes the rest.
  static std::uint64_t bound_ns(std::size_t bucket);

  std::uint64_t count() const;
  /// Returns seconds, interpolated inside the bucket. The count must be above zero.
  double quantile(double fraction) const;
  /// Returns what has been added since `earlier`.
  Distribution since(const Distribution& earlier) const;

  std::array<std::uint64_t, kBounds + 1> buckets{};
  std::uint64_t sum_ns = 0;
};

/// Gathers a Distribution from any number of threads, with no lock.
class Histogram {
 public:
  void add(std::uint64_t ns);
  Distribution read() const;

 private:
  std::array<std::atomic<std::uint64_t>, Distribution::kBounds + 1> buckets_{};
  std::atomic<std::uint64_t> sum_ns_{0};
};

}  // namespace spectrad
