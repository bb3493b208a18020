// The engine for any size: a window kernel, a batched cuFFT, a magnitude kernel.
#include "pipeline/cuda/cufft_plan.hpp"
#include "pipeline/cuda/kernels.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "pipeline/cuda/transform.hpp"

namespace spectrad::cuda {
namespace {

class CufftTransform final : public Transform {
 public:
  CufftTransform(int fft_size, int lines)
      : lines_(allocate_device(sizeof(Complex) * fft_size * lines)),
        line_means_(allocate_device(sizeof(LineMean) * 2 * lines)),
        plan_(CUFFT_C2C, fft_size, lines) {}

  void enqueue(const Steps& steps, InputView input, const Outputs& outputs,
               cudaStream_t stream) override {
    auto* const lines = as<Complex>(lines_);
    auto* const means = as<LineMean>(line_means_);
    if (steps.background == Background::line_mean) {
      SPECTRAD_CHECK(launch_line_means(steps, input, means, stream));
    }
    SPECTRAD_CHECK(launch_window(steps, input, means, lines, stream));
    plan_.forward(lines, stream);
    for (const Output& output : outputs) {
      SPECTRAD_CHECK(launch_store(steps, lines, output, stream));
    }
  }

 private:
  Buffer lines_;
  Buffer line_means_;
  CufftPlan plan_;
};

}  // namespace

std::unique_ptr<Transform> make_cufft_transform(int fft_size, int lines) {
  return std::make_unique<CufftTransform>(fft_size, lines);
}

}  // namespace spectrad::cuda
