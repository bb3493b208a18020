#pragma once

#include <algorithm>
#include <vector>

#include "common/base/rounding.hpp"
#include "pipeline/complex.hpp"

namespace spectrad::cuda {

/// How a group of threads shares a complex FFT. Each transforms its own points, at most 64. Then
/// they transpose, and transform rows of a power of two. kernel/fft.cuh does that.
struct FftShape {
  /// `points` is a fused size, or half of one.
  static FftShape of(int points);

  /// Twice the threads with half the registers each, if this size allows that.
  FftShape widened() const;

  int held() const { return points / threads; }
  int rows() const { return points / second_size; }
  int rounds() const { return ceil_div(rows(), threads); }
  int slots() const { return rounds() * second_size; }
  /// Blocks are as small as can be, so that a new one starts as soon as a line is done.
  int groups_in_block() const { return std::max(1, 32 / threads); }
  int transpose_bytes() const {
    return std::min(held(), second_size) * (threads + 2) * static_cast<int>(sizeof(Complex));
  }
  /// The most registers that a thread's numbers take at once.
  int registers() const;

  /// For each radix-2 stage of the second pass and each butterfly in its first quarter turn, a
  /// factor for each row. Those with which two threads fold a row come last.
  std::vector<Complex> pass_twiddles() const;

  int points;
  int threads;
  int second_size;
};

}  // namespace spectrad::cuda
