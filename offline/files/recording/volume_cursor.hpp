#pragma once

#include <boost/circular_buffer.hpp>
#include <cstdint>
#include <optional>

#include "spectrad/frame_header.hpp"

namespace spectrad {

/// How a publisher's frames make up a volume. Each of them is one page of it.
struct VolumeShape {
  std::uint64_t pages() const { return places * repeats; }

  std::uint64_t places = 0;   ///< 0 if there are no volumes, or they are not known.
  std::uint64_t repeats = 1;  ///< The pages of one place, which is 1 where repeats are combined.
};

/// The pages from `first` to before `end` of one sender's volume.
struct PageRun {
  std::uint64_t stream_id = 0;
  std::uint64_t volume = 0;
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

/// Follows frames through their volumes, and says which pages they pass over.
class VolumeCursor {
 public:
  /// A late frame finds its page among so many of the newest.
  static constexpr std::size_t kMostReordering = 64;

  struct Step {
    enum class Kind {
      onward,      ///< The frame lies further on in the same volume.
      new_volume,  ///< It leaves the rest() of the last volume behind.
      late,        ///< Its page was passed over, and `newer_pages` have followed that.
      nowhere      ///< It has just come already, or lies before the scan's start.
    };

    Kind kind;
    PageRun passed{};  ///< The pages just before its own, which is `passed.end`.
    std::size_t newer_pages = 0;
  };

  struct Page {
    std::uint64_t stream_id;
    std::uint64_t volume;
    std::uint64_t number;
    bool is_lost;
  };

  explicit VolumeCursor(const VolumeShape& shape) : shape_(shape) {}

  /// `index` is the frame's number with scan.offset, or nothing if that is negative. It tells a
  /// place's repeats apart. If it contradicts the header, they count in the order of their coming.
  Step locate(const FrameHeader& header, std::optional<std::uint64_t> index) const;
  void take(const FrameHeader& header, const Step& step);

  /// The page that lies furthest on, or null before the first.
  const Page* newest() const { return recent_.empty() ? nullptr : &recent_.back(); }
  /// The pages that the newest volume still lacks at its end.
  PageRun rest() const;

 private:
  void pass_over(const PageRun& run);

  VolumeShape shape_;
  boost::circular_buffer<Page> recent_{kMostReordering};
  std::uint64_t newest_sequence_ = 0;
};

}  // namespace spectrad
