#include "pipeline/cuda/transform.hpp"

#include <algorithm>

#include "common/base/errors.hpp"
#include "pipeline/cuda/fused/kernel.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "pipeline/fused_sizes.hpp"
#include "pipeline/twiddles.hpp"

namespace spectrad::cuda {
namespace {

/// For each radix-2 stage and each butterfly in its first quarter turn, one factor for each row
/// of the tile. See SecondPass in fft.cuh.
std::vector<Complex> second_pass_twiddles(int points) {
  const int threads = fused::threads_for(points);
  const int rows = points / threads;
  std::vector<Complex> table;
  for (int size = 2; size <= threads; size *= 2) {
    for (int k = 0; k < std::max(1, size / 4); ++k) {
      for (int row = 0; row < rows; ++row)
        table.push_back(clockwise((k + 1.0 * row / rows) / size));
    }
  }
  return table;
}

class FusedTransform final : public Transform {
 public:
  explicit FusedTransform(int fft_size)
      : half_size_(copy_to_device(second_pass_twiddles(fft_size / 2))),
        full_size_(copy_to_device(second_pass_twiddles(fft_size))),
        split_(copy_to_device(split_twiddles(fft_size))) {}

  void enqueue(const Steps& steps, InputView input, const Outputs& outputs,
               cudaStream_t stream) override {
    const fused::Twiddles twiddles{as<Complex>(half_size_), as<Complex>(full_size_),
                                   as<Complex>(split_)};
    SPECTRAD_CHECK(fused::launch(steps, twiddles, input, outputs, stream));
  }

 private:
  Buffer half_size_;
  Buffer full_size_;
  Buffer split_;
};

}  // namespace

std::unique_ptr<Transform> make_fused_transform(int fft_size) {
  if (!fused_engine_handles(fft_size)) {
    throw bad_settings("the fused engine has no FFT of size {}", fft_size);
  }
  return std::make_unique<FusedTransform>(fft_size);
}

}  // namespace spectrad::cuda
