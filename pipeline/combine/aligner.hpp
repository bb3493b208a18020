#pragma once

#include "pipeline/combine/combiner.hpp"

namespace spectrad {

/// Turns each frame's profile into the ramp that moves it onto its place's first frame, for any
/// engine. It keeps that first frame's profile.
class Aligner {
 public:
  /// Frames that overlap need one each.
  struct Scratch {
    Buffer profile{nullptr, nullptr};
    Buffer ramped{nullptr, nullptr};  ///< Zeros follow its samples, as in any table of phasors.
  };

  /// The layout must be one that registers().
  Aligner(const Layout& layout, EngineMemory memory);

  Scratch make_scratch() const;

  /// Whether any output that combines repeats takes this frame.
  bool is_due(const FramePlan& plan) const;

  /// Where the profile's side job must store its result.
  PerOutput<OutputView> profile_in(const Scratch& scratch) const;

  /// Follows that job, and fills the scratch's `ramped`. Call it for the frames in order.
  void align(const FramePlan& plan, const Scratch& scratch, const Complex* phasors,
             Passes& passes) const;

 private:
  std::size_t profile_bytes() const { return sizeof(float) * alignment_.columns; }

  EngineMemory memory_;
  std::vector<int> outputs_;  // Those in use that combine repeats.
  Alignment alignment_{};     // What all frames have in common.
  Buffer smoothed_{nullptr, nullptr};
};

}  // namespace spectrad
