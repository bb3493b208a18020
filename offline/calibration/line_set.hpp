#pragma once

#include <cstddef>
#include <vector>

#include "pipeline/layout.hpp"
#include "pipeline/steps/curve.hpp"

namespace spectrad {

/// The bins from `first` up to but not including `end`, of an FFT without padding.
struct DepthRange {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
};

/// Decoded lines of real samples, from any number of frames.
class LineSet {
 public:
  explicit LineSet(int samples) : samples_(samples) {}
  /// Holds just this line.
  explicit LineSet(const Curve& line)
      : samples_(static_cast<int>(line.size())), values_(line.begin(), line.end()) {}

  /// Adds one of the kept lines, of one of the kept channels.
  void add_line(const FrameShape& shape, const std::byte* frame, int line, int channel);

  int samples() const { return samples_; }
  int size() const { return static_cast<int>(values_.size() / samples_); }
  const std::vector<float>& values() const { return values_; }

  /// Returns up to `count` lines, spread evenly.
  LineSet spread(int count) const;

  /// Leaves out the lines that hold a NaN, or that clip far more often than the best line does.
  LineSet unsaturated() const;

  LineSet minus(const Curve& background) const;

  /// Subtracts from each line its best-fitting multiple of the background, plus a constant. A
  /// flickering light source would otherwise leave its shape behind, and a search could focus on
  /// that.
  LineSet minus_fitted(const Curve& background) const;

  Curve mean() const;

 private:
  const float* line(int number) const { return &values_[std::size_t{1} * number * samples_]; }
  void add_line(const float* values) { values_.insert(values_.end(), values, values + samples_); }

  int samples_;
  std::vector<float> values_;
};

/// The lines of each kept channel.
using Channels = std::vector<LineSet>;

int count_lines(const Channels& channels);

/// Cuts a background into curves of `samples` values, one for each of so many channels. One with
/// only so many values serves them all.
std::vector<Curve> split_background(const Curve& background, int samples, int channels);

}  // namespace spectrad
