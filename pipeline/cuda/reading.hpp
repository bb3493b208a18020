// Which loads a frame's format and layout allow.
#pragma once

#include "pipeline/cuda/kernel/arguments.hpp"
#include "pipeline/frame_shape.hpp"

namespace spectrad::cuda {

/// How a thread reads one piece of a line: `run` neighbouring values.
struct Reading {
  /// In one load if they lie so, and otherwise singly.
  static Reading of(const FrameShape& frame, int run);
  /// The most values, up to `most`, that one load brings, or else one sample.
  static Reading widest(const FrameShape& frame, int most);

  int words(const FrameShape& frame) const;
  /// What a line's address must be a multiple of.
  int alignment(const FrameShape& frame) const;

  Access access = Access::scattered;
  int run = 1;
};

/// The largest load, up to 16 bytes, that can start at each kept channel's first kept sample.
int sample_alignment(const FrameShape& frame);

/// The bytes of one channel's kept samples, if they are a run that can be copied in whole words.
/// Otherwise 0.
int copyable_bytes(const FrameShape& frame);

}  // namespace spectrad::cuda
