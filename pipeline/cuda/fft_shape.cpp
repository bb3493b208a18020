#include "pipeline/cuda/fft_shape.hpp"

#include "pipeline/twiddles.hpp"

namespace spectrad::cuda {

FftShape FftShape::of(int points) {
  int threads = points > 512 ? 32 : points > 128 ? 16 : 8;
  while (points > 64 * threads) threads *= 2;
  return {points, threads, std::min(threads, 64)};
}

FftShape FftShape::widened() const {
  const bool can_fold = threads == 32 && held() > 32 && held() % 2 == 0;
  return can_fold ? FftShape{points, 64, 32} : *this;
}

int FftShape::registers() const {
  // The DFT of a large odd factor needs all its input until its last output.
  const int odd_factor = held() / (held() & -held());
  return 2 * std::max(slots(), held() + (odd_factor > 16 ? odd_factor : 0));
}

std::vector<Complex> FftShape::pass_twiddles() const {
  std::vector<Complex> table;
  const auto add = [&](int k, int size) {
    for (int row = 0; row < rows(); ++row) {
      table.push_back(clockwise((k + 1.0 * row / rows()) / size));
    }
  };
  for (int size = 2; size <= second_size; size *= 2) {
    for (int k = 0; k < std::max(1, size / 4); ++k) add(k, size);
  }
  add(0, 1);
  return table;
}

}  // namespace spectrad::cuda
