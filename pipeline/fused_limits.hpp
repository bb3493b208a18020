// What the fused engine can do: its FFT sizes, and where it has half precision.
#pragma once

#include "pipeline/layout.hpp"
#include "pipeline/steps/code.hpp"

namespace spectrad {

inline constexpr const char* kFusedSizesText = "a multiple of 64 from 128 to 4096, or 8192";

constexpr bool fused_engine_handles(int fft_size) {
  return (fft_size % 64 == 0 && fft_size >= 128 && fft_size <= 4096) || fft_size == 8192;
}

/// The first fused size from `size` on, upwards for a `direction` of 1 and downwards for -1.
inline std::optional<int> nearest_fused_size(int size, int direction) {
  for (; direction > 0 ? size <= 8192 : size > 0; size += direction) {
    if (fused_engine_handles(size)) return size;
  }
  return std::nullopt;
}

/// Why such lines take single precision even where half is allowed, or null if they do not. Samples
/// are scaled so that no sum overflows, which needs their range to be known beforehand.
inline const char* why_not_half(const Layout& layout, const OwnCode& code) {
  if (bits_of(layout.frame.format) > 16) return "the samples have more than 16 bits";
  if (layout.frame.kept_samples() > layout.fft_size) return "a line is longer than its FFT";
  if (layout.has_segments()) return "there is pipeline.hop or pipeline.taps";
  if (layout.registers()) return "there is scan.register";
  if (!code.text.empty()) return "pipeline.code may give values of any size";
  return nullptr;
}

}  // namespace spectrad
