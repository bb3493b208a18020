#pragma once

#include <cufft.h>

#include <optional>

#include "pipeline/buffer.hpp"
#include "pipeline/layout.hpp"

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

/// The cufft engine's plans and memory for so many lines. A real line is half as many complex
/// points, as in the fused kernel. For long lines, cuFFT's own real transform would take a further
/// pass.
class Cufft {
 public:
  Cufft(const Layout& layout, int lines);

  Complex* spectra() const { return as<Complex>(memory_); }
  void forward(bool complex, cudaStream_t stream) const;

 private:
  Buffer memory_;
  CufftPlan complex_plan_;
  std::optional<CufftPlan> real_plan_;
};

}  // namespace spectrad::cuda
