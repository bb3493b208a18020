// The engine for any size: a window kernel, a batched cuFFT, a magnitude kernel.
#include "pipeline/cuda/cufft_plan.hpp"
#include "pipeline/cuda/kernels.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "pipeline/cuda/transform.hpp"

namespace spectrad::cuda {
namespace {

class CufftTransform final : public Transform {
 public:
  explicit CufftTransform(const Layout& layout)
      : lines_(allocate_device(sizeof(Complex) * layout.fft_size * layout.frame.lines)),
        line_means_(allocate_device(sizeof(LineMean) * 2 * layout.frame.lines)),
        plan_(CUFFT_C2C, layout.fft_size, layout.frame.lines) {}

  bool rereads(const Steps& steps) const override {
    return steps.background == Background::line_mean || steps.interpolation != Interpolation::none;
  }

  void enqueue(const Steps& steps, const void* input, void* output, cudaStream_t stream) override {
    auto* const lines = as<Complex>(lines_);
    auto* const means = as<LineMean>(line_means_);
    if (steps.background == Background::line_mean) {
      SPECTRAD_CHECK(launch_line_means(steps, input, means, stream));
    }
    SPECTRAD_CHECK(launch_window(steps, input, means, lines, stream));
    plan_.forward(lines, stream);
    SPECTRAD_CHECK(launch_magnitudes(steps, lines, output, stream));
  }

 private:
  Buffer lines_;
  Buffer line_means_;
  CufftPlan plan_;
};

}  // namespace

std::unique_ptr<Transform> make_cufft_transform(const Layout& layout) {
  return std::make_unique<CufftTransform>(layout);
}

}  // namespace spectrad::cuda
