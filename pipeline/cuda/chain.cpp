#include "pipeline/cuda/chain.hpp"

#include "pipeline/cuda/kernels.hpp"

namespace spectrad::cuda {

Workspace Chain::make_workspace(int lines) const {
  return {lines,
          kind_ == EngineKind::fused ? make_fused_transform(layout_.fft_size)
                                     : make_cufft_transform(layout_.fft_size, lines),
          allocate_device(layout_.frame.values() * sizeof(float))};
}

bool Chain::needs_whole_frame(const Tables& tables) {
  return tables.steps().background == Background::frame_mean;
}

bool Chain::rereads_input(const Tables& tables) const {
  const Steps steps = tables.steps();
  // The fused kernel keeps a line in shared memory. The kernels around cuFFT go back to the input.
  const bool rereads_line =
      steps.background == Background::line_mean || steps.interpolation != Interpolation::none;
  return steps.background == Background::frame_mean || (kind_ == EngineKind::cufft && rereads_line);
}

bool Chain::writes_workspace(const Tables& tables) const {
  return kind_ == EngineKind::cufft || needs_whole_frame(tables);
}

void Chain::enqueue(Workspace& workspace, const DeviceTables& tables, InputView input,
                    const PerOutput<OutputView>& results, cudaStream_t stream) const {
  Steps steps = tables.steps();
  steps.lines = workspace.lines;
  if (steps.background == Background::frame_mean) {
    auto* const mean = as<float>(workspace.frame_mean);
    SPECTRAD_CHECK(launch_frame_mean(steps, input, mean, stream));
    steps.background_curve = mean;
  }
  workspace.transform->enqueue(steps, input, tables.host().outputs(results), stream);
}

}  // namespace spectrad::cuda
