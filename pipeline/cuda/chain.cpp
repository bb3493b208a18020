#include "pipeline/cuda/chain.hpp"

#include <algorithm>

#include "pipeline/cuda/kernel_source.hpp"
#include "pipeline/cuda/passes.hpp"

namespace spectrad::cuda {

class Chain::AllPasses final : public CudaPasses {
 public:
  AllPasses(const Chain& chain, const Workspace& workspace, cudaStream_t stream)
      : CudaPasses(stream, chain.target_.multiprocessors), chain_(chain), workspace_(workspace) {}

  void second_fft(const ColumnTransform& transform) override {
    chain_.second_ffts_[transform.output].value().launch(
        transform, workspace_.second_cuffts[transform.output].get(), stream());
  }

 private:
  const Chain& chain_;
  const Workspace& workspace_;
};

Chain::Chain(const Layout& layout, const Target& target)
    : target_(target),
      combiner_(layout, {allocate_device, copy_to_device}, choose_fusion(layout, target)),
      history_(layout) {
  for (int i = 0; i < layout.output_count(); ++i) {
    const OutputShape& shape = layout.outputs[i];
    if (shape.used && shape.second_size > 0) second_ffts_[i].emplace(combiner_, i, target);
  }
}

Workspace Chain::make_workspace(int first_line, int lines) const {
  const FrameShape& frame = layout().frame;
  const bool is_whole = lines == frame.kept_lines();
  const int rows = (is_whole ? layout().transformed_lines() : lines) * frame.kept_channels();
  Workspace workspace{
      first_line,
      lines,
      allocate_device(sizeof(float) * background_pitch(frame) * frame.kept_channels()),
      allocate_device(sizeof(LineMean) * components_of(frame.format) * rows),
      kind() == EngineKind::cufft ? std::make_unique<Cufft>(layout(), rows) : nullptr,
      {}};
  if (!is_whole) return workspace;
  workspace.scratch = combiner_.make_scratch();
  workspace.history = history_.make_copy();
  for (int i = 0; i < layout().output_count(); ++i) {
    if (const auto& fft = second_ffts_[i]) workspace.second_cuffts[i] = fft->make_cufft();
  }
  return workspace;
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
         layout().scan.reorders_lines() || layout().frame.kept_channels() > 1 ||
         layout().has_segments();
}

bool Chain::writes_workspace(const DeviceTables& tables) const {
  const KernelPlan& plan = tables.program().plan();
  return !plan.fused || plan.background == Background::frame_mean || plan.needs_line_means() ||
         plan.history_lines > 0 || combiner_.is_needed(tables.host());
}

void Chain::enqueue(const Workspace& workspace, const DeviceTables& tables, const FramePlan& plan,
                    InputView lines, const PerOutput<OutputView>& results, cudaStream_t stream) {
  const Combiner::Run run{tables.host(), plan, results, workspace.scratch};
  if (plan.has_frame) history_.advance(lines, workspace.history, stream);
  transform(workspace, tables, plan.absent_rows, lines, combiner_.stores(run), stream);
  if (!combiner_.is_needed(tables.host())) return;

  const bool has_state = layout().spans_frames();
  if (has_state) SPECTRAD_CHECK(cudaStreamWaitEvent(stream, state_updated_.get(), 0));
  AllPasses passes(*this, workspace, stream);
  combiner_.combine(run, passes);
  if (has_state) SPECTRAD_CHECK(cudaEventRecord(state_updated_.get(), stream));
}

void Chain::transform(const Workspace& workspace, const DeviceTables& tables, int absent_rows,
                      InputView lines, const PerOutput<Store>& stores, cudaStream_t stream) const {
  const auto is_wanted = [](const Store& store) { return store.output.view.data != nullptr; };
  if (std::none_of(stores.begin(), stores.end(), is_wanted)) return;

  Arguments arguments = tables.arguments();
  const FrameShape& frame = layout().frame;
  arguments.input = lines.from_byte(frame.line_header);
  arguments.lines = layout().has_segments() ? layout().transformed_lines() : workspace.lines;
  if (layout().history_lines() > 0) {
    arguments.history = {workspace.history.get() + frame.line_header, frame.line_bytes()};
    arguments.absent_rows = absent_rows;
  }
  arguments.first_line = workspace.first_line;
  if (const Fusion& fusion = combiner_.fusion(); fusion.summed_output >= 0) {
    set_average(arguments, layout().outputs[fusion.summed_output].average, fusion.parts);
  }
  arguments.frame_means = as<float>(workspace.frame_means);
  arguments.line_means = as<LineMean>(workspace.line_means);
  for (int i = 0; i < stores.size(); ++i) {
    arguments.destinations[i] = {stores[i].output, stores[i].channel_rows};
  }
  tables.program().launch(arguments, workspace.cufft.get(), stream);
}

}  // namespace spectrad::cuda
