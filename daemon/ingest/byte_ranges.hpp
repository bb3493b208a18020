#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace spectrad {

/// Records which bytes of a frame have arrived, as ranges that neither overlap nor touch. Pieces
/// that arrive in order merge into a single range.
class ByteRanges {
 public:
  ByteRanges() { ranges_.reserve(kUsualRanges); }

  void clear() { ranges_.clear(); }
  std::size_t ranges() const { return ranges_.size(); }
  bool is_whole(std::uint64_t bytes) const {
    return ranges_.size() == 1 && ranges_[0].first == 0 && ranges_[0].end == bytes;
  }

  void add(std::uint32_t first, std::uint32_t end) {
    const auto from = std::partition_point(ranges_.begin(), ranges_.end(),
                                           [&](const Range& range) { return range.end < first; });
    const auto to = std::partition_point(from, ranges_.end(),
                                         [&](const Range& range) { return range.first <= end; });
    if (from == to) {
      ranges_.insert(from, {first, end});
    } else {
      *from = {std::min(first, from->first), std::max(end, (to - 1)->end)};
      ranges_.erase(from + 1, to);
    }
  }

 private:
  static constexpr std::size_t kUsualRanges = 256;

  struct Range {
    std::uint32_t first;
    std::uint32_t end;
  };

  std::vector<Range> ranges_;
};

}  // namespace spectrad
