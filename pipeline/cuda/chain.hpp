#pragma once

#include "pipeline/combine/aligner.hpp"
#include "pipeline/cuda/cufft_plan.hpp"
#include "pipeline/cuda/device_tables.hpp"
#include "pipeline/cuda/history.hpp"
#include "pipeline/cuda/second_fft.hpp"

namespace spectrad::cuda {

/// The scratch memory for one run of the chain over some of a frame's lines. Runs that may overlap
/// need one each.
struct Workspace {
  int first_line;
  int lines;
  Buffer frame_means;
  Buffer line_means;
  std::unique_ptr<Cufft> cufft;  ///< Null for the fused engine.
  Combiner::Scratch scratch;     ///< Empty for a slice of a frame, as is all that follows.
  Buffer history{nullptr, nullptr};
  std::array<std::unique_ptr<Cufft>, kMaxOutputs> second_cuffts{};
  Aligner::Scratch aligning{};
  std::vector<Workspace> sides{};
};

/// All of a frame's arithmetic, on memory that the GPU can reach, and the state that outlasts a
/// frame. Getting the frame there and the results back is the caller's job.
class Chain {
 public:
  /// The memory is allocated on the current GPU, which must be the target.
  Chain(const Layout& layout, const Target& target);

  const Layout& layout() const { return layout_; }
  EngineKind kind() const { return target_.kind; }

  Workspace make_workspace(int first_line, int lines) const;

  /// It compiles, unless tables of the same shape were asked for lately. Any thread may call it.
  void prepare(const Tables& tables);

  /// Brings `tables` into `copy`, unless it holds these very ones.
  void load(DeviceTables& copy, const std::shared_ptr<const Tables>& tables, cudaStream_t stream);

  /// Whether row r of a result is more than line r's transform. If not, a frame may be run in
  /// slices.
  bool needs_whole_frame(const Tables& tables) const;
  /// Whether a run writes to its workspace. If not, runs may share one and still overlap.
  bool writes_workspace(const DeviceTables& tables) const;

  /// It only enqueues work on the GPU, and never allocates or waits. `lines` is as
  /// FrameShape::kept_lines_of() gives it, from the workspace's first line on, and has the
  /// alignment that the tables ask for. The other lines that they read lie around it. A result's
  /// view is null where `plan` gives none.
  ///
  /// Where the layout keeps state, calls must come one at a time, in the frames' order. The GPU
  /// then keeps that order for the state, whatever the streams, and overlaps the rest.
  void enqueue(const Workspace& workspace, const DeviceTables& tables, const FramePlan& plan,
               InputView lines, const PerOutput<OutputView>& results, cudaStream_t stream);

 private:
  class AllPasses;

  std::shared_ptr<const Program> program_for(const Tables& tables);
  void align(const Workspace& workspace, const DeviceTables& tables, const FramePlan& plan,
             InputView lines, cudaStream_t stream);
  void transform(const Workspace& workspace, const DeviceTables& tables, int absent_rows,
                 InputView lines, const PerOutput<Store>& stores, cudaStream_t stream) const;

  Layout layout_;
  Target target_;
  Combiner combiner_;
  Programs programs_;
  History history_;
  std::array<std::optional<SecondFft>, kMaxOutputs> second_ffts_;
  Event state_updated_ = make_ordering_event();
  std::optional<Aligner> aligner_;
  Event aligned_ = make_ordering_event();
  std::vector<std::unique_ptr<Chain>> sides_;
};

}  // namespace spectrad::cuda
