#pragma once

#include <cfloat>

#include "common/base/host_device.hpp"
#include "pipeline/complex.hpp"
#include "pipeline/view.hpp"

namespace spectrad {

/// Kahan's summation. A plain float sum over a million lines would lose three digits, and a Jetson
/// is slow at double.
template <class Value>
class CompensatedSum {
 public:
  SPECTRAD_HOST_DEVICE void add(Value term) {
    const Value corrected = term - excess_;
    const Value sum = sum_ + corrected;
    excess_ = (sum - sum_) - corrected;
    sum_ = sum;
  }

  SPECTRAD_HOST_DEVICE Value sum() const { return sum_; }

 private:
  Value sum_{};
  Value excess_{};
};

// The fixed pattern of a frame, by the minimum-variance mean line of Moon, Lee and Chen (2010).

/// The frame's lines are cut into segments. A bin's pattern is its mean over the segment in which
/// it varies least, which is where the sample is least likely to be.
struct PatternSearch {
  InputView bins;  ///< Complex, with a row for each line, for one channel after another.
  int channels;
  int lines;
  int columns;
  int segments;
  int segment_lines;
  Complex* pattern;  ///< The result, for each column of each channel.

  SPECTRAD_HOST_DEVICE PatternSearch of_channel(int channel) const {
    Complex* const own_pattern = pattern + std::size_t{1} * channel * columns;
    return {
        bins.from_row(channel * lines), 1, lines, columns, segments, segment_lines, own_pattern};
  }
};

struct Segment {
  Complex mean;
  float variance;
};

/// The sums of some values' differences from a segment's first, and of those differences' powers.
struct DeviationSums {
  Complex differences;
  float powers;
};

/// One bin's values over one segment. It sums their differences from the first, because the pattern
/// may be far larger than its variation.
class SegmentSums {
 public:
  SegmentSums() = default;
  SPECTRAD_HOST_DEVICE explicit SegmentSums(Complex first) : first_(first) {}

  SPECTRAD_HOST_DEVICE void add(Complex value) {
    add(DeviationSums{value - first_, power_of(value - first_)});
  }

  SPECTRAD_HOST_DEVICE void add(DeviationSums others) {
    differences_.add(others.differences);
    powers_.add(others.powers);
  }

  SPECTRAD_HOST_DEVICE DeviationSums sums() const { return {differences_.sum(), powers_.sum()}; }

  SPECTRAD_HOST_DEVICE Segment result(int lines) const {
    const float weight = 1.0F / lines;
    const Complex mean = weight * differences_.sum();
    const float variance = weight * powers_.sum() - power_of(mean);
    // A NaN would compare false with everything, and could never be displaced.
    return {first_ + mean, variance < FLT_MAX ? variance : FLT_MAX};
  }

 private:
  Complex first_{};
  CompensatedSum<Complex> differences_;
  CompensatedSum<float> powers_;
};

}  // namespace spectrad
