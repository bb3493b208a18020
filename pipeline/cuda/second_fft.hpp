#pragma once

#include "pipeline/cuda/cufft_plan.hpp"
#include "pipeline/cuda/program.hpp"

namespace spectrad::cuda {

/// One output's FFT down the lines, which is the program of a SidewaysJob. Nothing in it can be
/// tuned, so it is compiled at once.
class SecondFft {
 public:
  SecondFft(const Combiner& combiner, int output, const Target& target);

  /// Runs that may overlap need one each. It is null if the FFT is fused.
  std::unique_ptr<Cufft> make_cufft() const;

  void launch(const ColumnTransform& transform, const Cufft* cufft, cudaStream_t stream) const;

 private:
  SidewaysJob job_;
  std::unique_ptr<const Program> program_;
  Buffer tables_{nullptr, nullptr};
  Arguments arguments_{};
};

}  // namespace spectrad::cuda
