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

/// The cufft engine's plans and memory for so many lines. Complex lines are transformed in place.
/// Real ones share that memory with their bins, and lie behind them.
class Cufft {
 public:
  Cufft(const Layout& layout, int lines);

  void* windowed(bool complex) const { return memory_.get() + (complex ? 0 : real_offset_); }
  Complex* spectra() const { return as<Complex>(memory_); }
  void forward(bool complex, cudaStream_t stream) const;

 private:
  std::size_t real_offset_;
  Buffer memory_;
  CufftPlan complex_plan_;
  std::optional<CufftPlan> real_plan_;
};

}  // namespace spectrad::cuda
