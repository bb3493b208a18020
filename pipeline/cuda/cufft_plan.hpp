#pragma once

#include <cufft.h>

#include "pipeline/complex.hpp"

namespace spectrad::cuda {

/// Owns a cuFFT plan for `lines` forward transforms of `size` points, packed one after another.
class CufftPlan {
 public:
  CufftPlan(cufftType type, int size, int lines);

  /// CUFFT_C2C, in place.
  void forward(Complex* lines, cudaStream_t stream) const;
  /// CUFFT_R2C, to size / 2 + 1 bins a line.
  void forward(float* lines, Complex* spectra, cudaStream_t stream) const;

 private:
  struct Handle {
    Handle();
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { cufftDestroy(value); }
    cufftHandle value = 0;
  } handle_;
};

}  // namespace spectrad::cuda
