#include "pipeline/cuda/second_fft.hpp"

#include "pipeline/cuda/compact_tables.hpp"
#include "pipeline/cuda/kernel_source.hpp"
#include "pipeline/cuda/runtime.hpp"

namespace spectrad::cuda {

SecondFft::SecondFft(const Combiner& combiner, int output, const Target& target)
    : job_(combiner.layout(), output, target) {
  Tuning tuning;
  tuning.window = combiner.layout().outputs[output].second_window;
  const Tables tables(job_.layout, tuning);
  const Store map = combiner.map_store(output);
  const KernelPlan plan = plan_kernels(job_.layout, {map}, tables, job_.target);
  program_ = std::make_unique<const Program>(plan, source_of(plan, {}), job_.target);

  const CompactTables compact(plan, tables);
  tables_ = copy_to_device(compact.block());
  arguments_ = compact.arguments_for(tables_.get());
  arguments_.lines = job_.layout.frame.lines;
  arguments_.destinations[0].output = map.output;
  if (map.is_sum)
    set_average(arguments_, arguments_.lines, combiner.fusion().channel_parts[output]);
}

std::unique_ptr<Cufft> SecondFft::make_cufft() const {
  if (program_->plan().fused) return nullptr;
  return std::make_unique<Cufft>(job_.layout, job_.layout.frame.lines * job_.layout.frame.channels);
}

void SecondFft::launch(const ColumnTransform& transform, const Cufft* cufft,
                       cudaStream_t stream) const {
  Arguments arguments = arguments_;
  arguments.input = {transform.lines.data, job_.layout.frame.line_bytes()};
  arguments.destinations[0].output.view = transform.map;
  program_->launch(arguments, cufft, stream);
}

}  // namespace spectrad::cuda
