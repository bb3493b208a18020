#include "pipeline/cuda/chain.hpp"

#include <algorithm>

#include "pipeline/cuda/kernel_source.hpp"
#include "pipeline/cuda/passes.hpp"

namespace spectrad::cuda {

Chain::Chain(const Layout& layout, const Target& target)
    : target_(target),
      combiner_(layout, {allocate_device, copy_to_device}, choose_fusion(layout, target)) {}

Workspace Chain::make_workspace(int first_line, int lines) const {
  const FrameShape& frame = layout().frame;
  const int rows = lines * frame.kept_channels();
  return {first_line,
          lines,
          allocate_device(sizeof(float) * background_pitch(frame) * frame.kept_channels()),
          allocate_device(sizeof(LineMean) * components_of(frame.format) * rows),
          kind() == EngineKind::cufft ? std::make_unique<Cufft>(layout(), rows) : nullptr,
          lines == frame.kept_lines() ? combiner_.make_scratch() : Combiner::Scratch{}};
}

std::shared_ptr<const Program> Chain::program_for(const Tables& tables) {
  return programs_.get(plan_kernels(combiner_, tables, target_), tables.code(), target_);
}

void Chain::load(DeviceTables& copy, const std::shared_ptr<const Tables>& tables,
                 cudaStream_t stream) {
  if (!copy.holds(tables)) copy.load(tables, program_for(*tables), stream);
}

bool Chain::needs_whole_frame(const Tables& tables) const {
  const auto combines = [](const OutputShape& shape) { return shape.used && shape.combines(); };
  return tables.steps().background == Background::frame_mean || tables.pattern_segments() > 0 ||
         std::any_of(layout().outputs.begin(), layout().outputs.end(), combines) ||
         layout().scan.reorders_lines() || layout().frame.kept_channels() > 1;
}

bool Chain::writes_workspace(const DeviceTables& tables) const {
  const KernelPlan& plan = tables.program().plan();
  return !plan.fused || plan.background == Background::frame_mean || plan.needs_line_means() ||
         combiner_.is_needed(tables.host());
}

void Chain::enqueue(const Workspace& workspace, const DeviceTables& tables, const FramePlan& plan,
                    InputView lines, const PerOutput<OutputView>& results, cudaStream_t stream) {
  Combiner::Run run{tables.host(), plan, results, workspace.scratch, 0};
  transform(workspace, tables, lines, combiner_.stores(run), stream);
  if (!combiner_.is_needed(tables.host())) return;

  const bool has_state = layout().spans_frames();
  if (has_state) SPECTRAD_CHECK(cudaStreamWaitEvent(stream, state_updated_.get(), 0));
  CudaPasses passes(stream, target_.multiprocessors);
  for (; run.channel < layout().frame.kept_channels(); ++run.channel)
    combiner_.combine(run, passes);
  if (has_state) SPECTRAD_CHECK(cudaEventRecord(state_updated_.get(), stream));
}

void Chain::transform(const Workspace& workspace, const DeviceTables& tables, InputView lines,
                      const PerOutput<Store>& stores, cudaStream_t stream) const {
  const auto is_wanted = [](const Store& store) { return store.output.view.data != nullptr; };
  if (std::none_of(stores.begin(), stores.end(), is_wanted)) return;

  Arguments arguments = tables.arguments();
  arguments.input = lines.from_byte(layout().frame.line_header);
  arguments.lines = workspace.lines;
  arguments.first_line = workspace.first_line;
  if (const Fusion& fusion = combiner_.fusion(); fusion.summed_output >= 0) {
    arguments.average = layout().outputs[fusion.summed_output].average;
    arguments.parts = fusion.parts;
    arguments.part_weight = static_cast<float>(1.0 * arguments.parts / arguments.average);
  }
  arguments.frame_means = as<float>(workspace.frame_means);
  arguments.line_means = as<LineMean>(workspace.line_means);
  for (int i = 0; i < stores.size(); ++i) {
    arguments.destinations[i] = {stores[i].output, stores[i].channel_rows};
  }
  tables.program().launch(arguments, workspace.cufft.get(), stream);
}

}  // namespace spectrad::cuda
