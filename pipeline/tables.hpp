#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "pipeline/layout.hpp"
#include "pipeline/line_steps.hpp"
#include "pipeline/output.hpp"
#include "pipeline/steps/code.hpp"
#include "pipeline/steps/curve.hpp"

namespace spectrad {

/// The part of an output that may change from one frame to the next.
struct OutputTuning {
  Scale scale = Scale::linear;
  std::array<double, 2> range{0, 120};
  std::optional<double> mask{};       ///< In decibels.
  std::optional<double> reference{};  ///< The amplitude of a tone that is to read 1.
  std::optional<IndexRange> slab{};   ///< The bins that a projection takes, if not all.
  std::optional<double> surface{};    ///< In decibels. The slab then counts from the surface.
};

/// The part of the arithmetic that may change from one frame to the next.
struct Tuning {
  Background background = Background::none;
  /// A number for each kept sample, or else for each value of each kept channel in turn.
  Curve background_curve;
  Interpolation interpolation = Interpolation::none;
  Curve positions;
  Curve window;
  Curve phase;                                        ///< Empty for no dispersion.
  std::vector<OutputTuning> outputs{OutputTuning{}};  ///< One for each of Layout::outputs.
  int pattern_segments = 0;                           ///< 0 leaves a fixed pattern in.
  std::int64_t scan_offset = 0;                       ///< It is added to each frame's number.
  OwnCode code{};
  /// The frame's lines behind Background::frame_mean, if they are not the kept ones.
  std::optional<IndexRange> mean_lines{};
};

/// A Tuning rounded to what the engines read, in one block that a single copy takes to the GPU.
class Tables {
 public:
  Tables(const Layout& layout, const Tuning& tuning);

  /// The block's size is the same for every Tuning, so that an engine can reserve it once.
  static std::size_t bytes_for(const Layout& layout);

  const std::vector<std::byte>& block() const { return block_; }

  const OutputTuning& tuning_of(int output) const { return tunings_[output]; }

  /// Returns an output's parameters. The caller still has to set its view and scan order.
  const Output& output(int index) const { return outputs_[index]; }

  const OwnCode& code() const { return code_; }
  int pattern_segments() const { return pattern_segments_; }
  std::int64_t scan_offset() const { return scan_offset_; }

  /// These two count all of a frame's lines. The second covers the first and the kept ones.
  IndexRange mean_lines() const { return mean_lines_; }
  IndexRange lines_read() const { return lines_read_; }

  /// The tables of each of the layout's side_layouts().
  const std::vector<std::shared_ptr<const Tables>>& sides() const { return sides_; }

  /// The steps for one of the kept channels, with their tables in a copy of block() at `base`.
  Steps steps_in(const void* base, int channel) const;
  Steps steps(int channel = 0) const { return steps_in(block_.data(), channel); }

 private:
  Steps steps_;  // without its pointers
  Outputs outputs_;
  std::vector<OutputTuning> tunings_;
  int pattern_segments_;
  std::int64_t scan_offset_;
  OwnCode code_;
  IndexRange mean_lines_{};
  IndexRange lines_read_{};
  std::vector<std::byte> block_;
  std::vector<std::shared_ptr<const Tables>> sides_;
};

}  // namespace spectrad
