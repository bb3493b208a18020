#include "pipeline/cuda/cufft_plan.hpp"

#include "common/base/errors.hpp"
#include "pipeline/cuda/runtime.hpp"

namespace spectrad::cuda {
namespace {

void check_cufft(cufftResult result, const char* call) {
  if (result == CUFFT_ALLOC_FAILED) throw OutOfMemory(call + std::string(": out of GPU memory"));
  if (result != CUFFT_SUCCESS) throw fault("{}: cufftResult {}", call, static_cast<int>(result));
}

cufftComplex* as_cufft(Complex* values) {
  return reinterpret_cast<cufftComplex*>(values);
}

}  // namespace

CufftPlan::Handle::Handle() {
  check_cufft(cufftCreate(&value), "cufftCreate");
}

CufftPlan::CufftPlan(cufftType type, int size, int lines) {
  long long points = size;
  std::size_t work_bytes = 0;
  check_cufft(cufftMakePlanMany64(handle_.value, 1, &points, nullptr, 1, 0, nullptr, 1, 0, type,
                                  lines, &work_bytes),
              "cufftMakePlanMany64");
  // cuFFT may still be filling the plan's tables on the default stream.
  wait_for_default_stream();
}

void CufftPlan::forward(Complex* lines, cudaStream_t stream) const {
  check_cufft(cufftSetStream(handle_.value, stream), "cufftSetStream");
  check_cufft(cufftExecC2C(handle_.value, as_cufft(lines), as_cufft(lines), CUFFT_FORWARD),
              "cufftExecC2C");
}

void CufftPlan::forward(float* lines, Complex* spectra, cudaStream_t stream) const {
  check_cufft(cufftSetStream(handle_.value, stream), "cufftSetStream");
  check_cufft(cufftExecR2C(handle_.value, lines, as_cufft(spectra)), "cufftExecR2C");
}

Cufft::Cufft(const Layout& layout, int lines)
    : memory_(allocate_device(sizeof(Complex) * layout.fft_size * lines)),
      complex_plan_(CUFFT_C2C, layout.fft_size, lines) {
  // Dispersion can be tuned live, so real samples need both plans.
  if (components_of(layout.frame.format) == 1 && layout.fft_size % 2 == 0) {
    real_plan_.emplace(CUFFT_C2C, layout.fft_size / 2, lines);
  }
}

void Cufft::forward(bool complex, cudaStream_t stream) const {
  (complex ? complex_plan_ : real_plan_.value()).forward(spectra(), stream);
}

}  // namespace spectrad::cuda
