// What the engines are measured against. All take plain u16le frames with no padding.
#pragma once

#include <memory>

#include "pipeline/cuda/transform.hpp"
#include "pipeline/layout.hpp"

namespace spectrad::bench {

/// The loop that people write by hand: a window kernel, cufftExecC2C in place, a magnitude kernel.
std::unique_ptr<cuda::Transform> make_baseline(const Layout& layout);

/// The most that cuFFT gives without callbacks: a vector window, R2C, a mirroring magnitude.
std::unique_ptr<cuda::Transform> make_best_cufft(const Layout& layout);

/// Reads the u16 and writes them as f32. No engine can be faster.
std::unique_ptr<cuda::Transform> make_floor();

}  // namespace spectrad::bench
