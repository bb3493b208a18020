#pragma once

#include "pipeline/cuda/runtime.hpp"
#include "pipeline/layout.hpp"

namespace spectrad::cuda {

/// The stream's last lines as they came, in which the next frame's first segments start.
class History {
 public:
  explicit History(const Layout& layout);

  /// Each run reads a copy of its own, so that the next frame need not wait for its kernels.
  Buffer make_copy() const { return allocate_device(line_bytes_ * lines_); }

  /// Fills `copy` with the lines before this frame's, and then keeps those. Call it for the frames
  /// in order. The GPU keeps that order, whatever the streams.
  void advance(InputView frame, const Buffer& copy, cudaStream_t stream);

 private:
  int lines_;
  int frame_lines_;
  std::size_t line_bytes_;
  Buffer kept_ = make_copy();
  Event advanced_ = make_ordering_event();
};

}  // namespace spectrad::cuda
