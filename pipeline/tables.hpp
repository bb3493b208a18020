#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "pipeline/curves.hpp"
#include "pipeline/layout.hpp"
#include "pipeline/output.hpp"
#include "pipeline/steps.hpp"

namespace spectrad {

/// The part of an output that may change from one frame to the next.
struct OutputTuning {
  Scale scale = Scale::linear;
  std::array<double, 2> range{0, 120};
};

/// The part of the arithmetic that may change from one frame to the next.
struct Tuning {
  Background background = Background::none;
  Curve background_curve;
  Interpolation interpolation = Interpolation::none;
  Curve positions;
  Curve window;
  Curve phase;                                        ///< Empty for no dispersion.
  std::vector<OutputTuning> outputs{OutputTuning{}};  ///< One for each of Layout::outputs.
};

/// A Tuning rounded to what the engines read, in one block that a single copy takes to the GPU.
class Tables {
 public:
  Tables(const Layout& layout, const Tuning& tuning);

  /// The same for every Tuning, so that an engine can reserve it once.
  static std::size_t bytes_for(const Layout& layout);

  const std::vector<std::byte>& block() const { return block_; }

  const OutputTuning& tuning_of(int output) const { return tunings_[output]; }

  /// The outputs, each with its result going to the view of the same index.
  Outputs outputs(const PerOutput<OutputView>& views) const;

  /// The steps, with their tables in a copy of block() at `base`.
  Steps steps(const void* base) const;
  Steps steps() const { return steps(block_.data()); }

 private:
  Steps steps_;      // without its pointers
  Outputs outputs_;  // without their views
  std::vector<OutputTuning> tunings_;
  std::vector<std::byte> block_;
};

}  // namespace spectrad
