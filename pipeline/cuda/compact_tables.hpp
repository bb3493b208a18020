// The tables in the forms that cost a job's kernels the fewest loads.
#pragma once

#include <vector>

#include "pipeline/cuda/kernel_plan.hpp"

namespace spectrad::cuda {

/// Each value as two 16-bit floats in a word.
std::vector<std::uint32_t> in_halves(const std::vector<Complex>& values);

/// One block, which a single copy takes to the GPU.
class CompactTables {
 public:
  CompactTables(const KernelPlan& plan, const Tables& tables);

  const std::vector<std::byte>& block() const { return block_; }

  /// The arguments that point into a copy of the block at `base`. The rest are 0.
  Arguments arguments_for(const std::byte* base) const;

 private:
  /// Returns where the table starts.
  template <class Entry>
  std::size_t append(const std::vector<Entry>& table);

  std::vector<std::byte> block_;
  std::size_t background_at_ = 0;
  std::size_t positions_at_ = 0;
  std::size_t weights_at_ = 0;
  std::size_t parameters_at_ = 0;
  float sample_scale_ = 1;
  float gain_ = 1;
};

}  // namespace spectrad::cuda
