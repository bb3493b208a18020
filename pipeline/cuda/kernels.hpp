// The single-step kernels: those around cuFFT, and the frame mean that both GPU engines use.
#pragma once

#include <cuda_runtime_api.h>

#include "pipeline/steps.hpp"

namespace spectrad::cuda {

/// A mean in two parts, since one float cannot hold a large offset to the precision needed.
struct LineMean {
  float first_value;
  float rest;
};

/// Fails if this binary has no code for the current GPU.
cudaError_t probe_kernels();

/// One mean for each value of a line.
cudaError_t launch_frame_mean(const Steps& steps, const void* input, float* mean,
                              cudaStream_t stream);

/// One mean for each component of each line.
cudaError_t launch_line_means(const Steps& steps, const void* input, LineMean* means,
                              cudaStream_t stream);

/// Every step before the FFT. `means` is read only for Background::line_mean.
cudaError_t launch_window(const Steps& steps, const void* input, const LineMean* means,
                          Complex* lines, cudaStream_t stream);

/// Every step after it.
cudaError_t launch_magnitudes(const Steps& steps, const Complex* spectra, void* output,
                              cudaStream_t stream);

}  // namespace spectrad::cuda
