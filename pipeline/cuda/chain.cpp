#include "pipeline/cuda/chain.hpp"

#include "pipeline/cuda/kernels.hpp"
#include "pipeline/cuda/passes.hpp"

namespace spectrad::cuda {

Chain::Chain(const Layout& layout, EngineKind kind)
    : kind_(kind), combiner_(layout, {allocate_device, copy_to_device}) {}

Workspace Chain::make_workspace(int lines) const {
  return {lines,
          kind_ == EngineKind::fused ? make_fused_transform(layout().fft_size)
                                     : make_cufft_transform(layout().fft_size, lines),
          allocate_device(layout().frame.values() * sizeof(float)),
          lines == layout().frame.lines ? combiner_.make_scratch() : Combiner::Scratch{}};
}

bool Chain::needs_whole_frame(const Tables& tables) const {
  return tables.steps().background == Background::frame_mean || combiner_.is_needed(tables) ||
         layout().scan.reorders_lines();
}

bool Chain::rereads_input(const Tables& tables) const {
  const Steps steps = tables.steps();
  // The fused kernel keeps a line in shared memory. The kernels around cuFFT go back to the input.
  const bool rereads_line =
      steps.background == Background::line_mean || steps.interpolation != Interpolation::none;
  return steps.background == Background::frame_mean || (kind_ == EngineKind::cufft && rereads_line);
}

bool Chain::writes_workspace(const Tables& tables) const {
  return kind_ == EngineKind::cufft || tables.steps().background == Background::frame_mean ||
         combiner_.is_needed(tables);
}

void Chain::enqueue(Workspace& workspace, const DeviceTables& tables, const FramePlan& plan,
                    InputView input, const PerOutput<OutputView>& results, cudaStream_t stream) {
  const Combiner::Run run{tables.host(), plan, results, workspace.scratch};
  if (const Outputs outputs = combiner_.line_outputs(run); outputs.size() > 0) {
    Steps steps = tables.steps();
    steps.lines = workspace.lines;
    if (steps.background == Background::frame_mean) {
      auto* const mean = as<float>(workspace.frame_mean);
      SPECTRAD_CHECK(launch_frame_mean(steps, input, mean, stream));
      steps.background_curve = mean;
    }
    workspace.transform->enqueue(steps, input, outputs, stream);
  }

  const bool has_state = layout().spans_frames();
  if (has_state) SPECTRAD_CHECK(cudaStreamWaitEvent(stream, state_updated_.get(), 0));
  CudaPasses passes(stream);
  combiner_.combine(run, passes);
  if (has_state) SPECTRAD_CHECK(cudaEventRecord(state_updated_.get(), stream));
}

}  // namespace spectrad::cuda
