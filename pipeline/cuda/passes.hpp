#pragma once

#include <cuda_runtime_api.h>

#include "pipeline/combine/passes.hpp"

namespace spectrad::cuda {

/// Fails if this binary has no code for the current GPU.
cudaError_t probe_kernels();

/// Each pass is one kernel on the stream, for all channels. The chain adds the second FFT, whose
/// kernels are compiled for the job.
class CudaPasses : public Passes {
 public:
  CudaPasses(cudaStream_t stream, int multiprocessors)
      : stream_(stream), multiprocessors_(multiprocessors) {}

  void align(const Alignment& alignment) override;
  void find_pattern(const PatternSearch& search) override;
  void average(const Averaging& averaging) override;
  void find_edges(const Folding& folding) override;
  void fold(const Folding& folding) override;
  void clear(const Picture& picture) override;
  void store(const Picture& picture, const Output& output) override;

 protected:
  cudaStream_t stream() const { return stream_; }

 private:
  cudaStream_t stream_;
  int multiprocessors_;
};

}  // namespace spectrad::cuda
