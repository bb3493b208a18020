#pragma once

#include "pipeline/cuda/device_tables.hpp"
#include "pipeline/cuda/transform.hpp"

namespace spectrad::cuda {

/// The scratch memory for one run of the chain over so many lines. Runs that may overlap need one
/// each.
struct Workspace {
  int lines;
  std::unique_ptr<Transform> transform;
  Buffer frame_mean;
};

/// All of a frame's arithmetic, on memory that the GPU can reach. Getting the frame there and the
/// results back is the caller's job.
class Chain {
 public:
  /// `kind` is fused or cufft.
  Chain(Layout layout, EngineKind kind) : layout_(std::move(layout)), kind_(kind) {}

  const Layout& layout() const { return layout_; }
  EngineKind kind() const { return kind_; }

  Workspace make_workspace(int lines) const;

  /// Whether a row depends on other lines than its own. If not, a frame may be run in slices.
  static bool needs_whole_frame(const Tables& tables);
  /// Whether an input sample is read more than once.
  bool rereads_input(const Tables& tables) const;
  /// Whether a run writes to its workspace. If not, runs may share one and still overlap.
  bool writes_workspace(const Tables& tables) const;

  /// Launches kernels and nothing else: it never copies, allocates or waits, so a graph can
  /// capture it.
  void enqueue(Workspace& workspace, const DeviceTables& tables, InputView input,
               const PerOutput<OutputView>& results, cudaStream_t stream) const;

 private:
  Layout layout_;
  EngineKind kind_;
};

}  // namespace spectrad::cuda
