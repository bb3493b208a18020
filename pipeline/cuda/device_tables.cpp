#include "pipeline/cuda/device_tables.hpp"

#include <algorithm>

#include "pipeline/combine/side_jobs.hpp"
#include "pipeline/cuda/compact_tables.hpp"
#include "pipeline/cuda/runtime.hpp"

namespace spectrad::cuda {

// The compact tables are no larger than the host's, but for their padding and the code's curves.
DeviceTables::DeviceTables(const Layout& layout)
    : capacity_(Tables::bytes_for(layout) + (64 << 10)), block_(allocate_device(capacity_)) {
  for (const Layout& side : side_layouts(layout)) sides.emplace_back(side);
}

int DeviceTables::input_alignment() const {
  int alignment = program_->plan().input_alignment();
  for (const DeviceTables& side : sides) {
    alignment = std::max(alignment, side.program().plan().input_alignment());
  }
  return alignment;
}

void DeviceTables::load(std::shared_ptr<const Tables> tables,
                        std::shared_ptr<const Program> program, cudaStream_t stream) {
  const CompactTables compact(program->plan(), *tables);
  const std::vector<std::byte>& block = compact.block();
  if (block.size() > capacity_) {
    block_ = allocate_device(block.size());
    capacity_ = block.size();
  }
  SPECTRAD_CHECK(
      cudaMemcpyAsync(block_.get(), block.data(), block.size(), cudaMemcpyHostToDevice, stream));
  SPECTRAD_CHECK(cudaStreamSynchronize(stream));
  arguments_ = compact.arguments_for(block_.get());
  host_ = std::move(tables);
  program_ = std::move(program);
}

}  // namespace spectrad::cuda
