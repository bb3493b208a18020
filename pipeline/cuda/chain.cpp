#include "pipeline/cuda/chain.hpp"

#include <algorithm>

#include "pipeline/combine/side_jobs.hpp"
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
    : layout_(layout),
      target_(target),
      combiner_(without_side_outputs(layout), {allocate_device, copy_to_device},
                choose_fusion(without_side_outputs(layout), target)),
      history_(layout) {
  for (int i = 0; i < layout.output_count(); ++i) {
    const OutputShape& shape = combiner_.layout().outputs[i];
    if (shape.used && shape.second_size > 0) second_ffts_[i].emplace(combiner_, i, target);
  }
  if (layout.registers()) aligner_.emplace(layout, EngineMemory{allocate_device, copy_to_device});
  for (const Layout& side : side_layouts(layout)) {
    sides_.push_back(std::make_unique<Chain>(side, target));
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
  if (aligner_) workspace.aligning = aligner_->make_scratch();
  for (const auto& side : sides_) workspace.sides.push_back(side->make_workspace(0, lines));
  return workspace;
}

void Chain::prepare(const Tables& tables) {
  program_for(tables);
  for (std::size_t i = 0; i < sides_.size(); ++i) sides_[i]->prepare(*tables.sides()[i]);
}

std::shared_ptr<const Program> Chain::program_for(const Tables& tables) {
  return programs_.get(plan_kernels(combiner_, tables, target_), tables.code(), target_);
}

void Chain::load(DeviceTables& copy, const std::shared_ptr<const Tables>& tables,
                 cudaStream_t stream) {
  if (copy.holds(tables)) return;
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    sides_[i]->load(copy.sides[i], tables->sides()[i], stream);
  }
  copy.load(tables, program_for(*tables), stream);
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
         plan.history_lines > 0 || aligner_ || combiner_.is_needed(tables.host());
}

void Chain::enqueue(const Workspace& workspace, const DeviceTables& tables, const FramePlan& plan,
                    InputView lines, const PerOutput<OutputView>& results, cudaStream_t stream) {
  if (aligner_ && aligner_->is_due(plan)) align(workspace, tables, plan, lines, stream);
  if (sides_.size() > kStillSide) {
    sides_[kStillSide]->enqueue(workspace.sides[kStillSide], tables.sides[kStillSide], plan, lines,
                                results, stream);
  }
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

void Chain::align(const Workspace& workspace, const DeviceTables& tables, const FramePlan& plan,
                  InputView lines, cudaStream_t stream) {
  sides_[kProfileSide]->enqueue(workspace.sides[kProfileSide], tables.sides[kProfileSide], {},
                                lines, aligner_.value().profile_in(workspace.aligning), stream);
  SPECTRAD_CHECK(cudaStreamWaitEvent(stream, aligned_.get(), 0));
  AllPasses passes(*this, workspace, stream);
  aligner_.value().align(plan, workspace.aligning,
                         reinterpret_cast<const Complex*>(tables.arguments().weights), passes);
  SPECTRAD_CHECK(cudaEventRecord(aligned_.get(), stream));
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
  if (aligner_) arguments.weights = workspace.aligning.ramped.get();
  const IndexRange mean_lines = tables.host().mean_lines();
  arguments.mean_input = arguments.input.moved_by(mean_lines.first - frame.first_line());
  arguments.mean_lines = mean_lines.size();
  arguments.frame_means = as<float>(workspace.frame_means);
  arguments.line_means = as<LineMean>(workspace.line_means);
  for (int i = 0; i < stores.size(); ++i) {
    arguments.destinations[i] = {stores[i].output, stores[i].channel_rows};
  }
  tables.program().launch(arguments, workspace.cufft.get(), stream);
}

}  // namespace spectrad::cuda
