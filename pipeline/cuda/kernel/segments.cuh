// Where a segment's samples lie. With no hop and no taps, a segment is one of the frame's lines.
#pragma once

#include "pipeline/cuda/kernel/samples.cuh"

namespace spectrad::cuda {

/// Whether any segment starts in the middle of a line. All start at multiples of kGrain.
constexpr bool kStraddles = kGrain < kSamples;

/// The kSamples samples of a segment that go with one tap. They lie in at most two lines.
class Part {
 public:
  /// The segment's last part has the `age` 0.
  __forceinline__ Part(const Arguments& arguments, Where where, int age) {
    if constexpr (!kSegmented) {
      first_ = Line::of(arguments, where);
    } else {
      // This counts from the start of the history.
      const unsigned start = 1U * where.line * kHop + (kHistoryLines * kSamples - kLead);
      const int line = start / kSamples + (kTaps - 1 - age) - kHistoryLines;
      offset_ = kStraddles ? start % kSamples : 0;
      first_ = {bytes_of(arguments, line), Line::of(arguments, where).start + offset_ * kStep};
      // The next line is moved back by its length, so that one index serves for both lines.
      constexpr unsigned kBack = (kSamples * kStep + 7) / 8 * 8;
      second_ = {bytes_of(arguments, line + 1) - std::size_t{kBack / 8} * kSampleBits,
                 first_.start + (kBack - kSamples * kStep)};
    }
  }

  /// A line whose sample of this index is the part's.
  __forceinline__ Line line_with(int sample) const {
    if (!kStraddles) return first_;
    const bool is_in_first = offset_ + sample < kSamples;
    return {is_in_first ? first_.bytes : second_.bytes, is_in_first ? first_.start : second_.start};
  }

 private:
  __forceinline__ static const std::byte* bytes_of(const Arguments& arguments, int line) {
    return line < 0 ? arguments.history.row(line + kHistoryLines) : arguments.input.row(line);
  }

  Line first_;
  Line second_{};
  unsigned offset_ = 0;
};

}  // namespace spectrad::cuda
