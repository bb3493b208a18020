#include <algorithm>

#include "common/base/rounding.hpp"
#include "pipeline/cuda/cufft_plan.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "tools/bench/cuda/rivals.hpp"

namespace spectrad::bench {
namespace {

constexpr int kBlock = 256;

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(int, Parameters...), int count, cudaStream_t stream,
            Arguments... arguments) {
  kernel<<<ceil_div(count, kBlock), kBlock, 0, stream>>>(count, arguments...);
  SPECTRAD_CHECK(cudaGetLastError());
}

__device__ int item() {
  return blockIdx.x * kBlock + threadIdx.x;
}

__device__ float length(Complex z) {
  return sqrtf(z.re * z.re + z.im * z.im);
}

// Lines are a power of two long, so a mask finds the place in a line.
__global__ void window_each(int count, int samples, const std::uint16_t* input, const float* window,
                            Complex* lines) {
  const int i = item();
  if (i < count) lines[i] = {input[i] * window[i & (samples - 1)], 0};
}

__global__ void magnitude_each(int count, const Complex* spectra, float* output) {
  const int i = item();
  if (i < count) output[i] = length(spectra[i]);
}

__global__ void window_fours(int count, int fours_a_line, const ushort4* input,
                             const float4* window, float4* lines) {
  const int i = item();
  if (i >= count) return;
  const ushort4 x = input[i];
  const float4 w = window[i & (fours_a_line - 1)];
  lines[i] = {x.x * w.x, x.y * w.y, x.z * w.z, x.w * w.w};
}

/// Each block takes one line.
__global__ void magnitude_mirrored(int samples, const Complex* spectra, float* output) {
  const Complex* const half = spectra + blockIdx.x * (samples / 2 + 1);
  float* const row = output + blockIdx.x * samples;
#pragma unroll 4
  for (int k = threadIdx.x; k < samples / 2; k += kBlock) {
    row[k] = row[k == 0 ? 0 : samples - k] = length(half[k]);
  }
  if (threadIdx.x == 0) row[samples / 2] = length(half[samples / 2]);
}

/// Each thread converts four vectors, a quarter of the frame apart, so that its loads overlap.
__global__ void convert(int count, const ushort4* __restrict__ input, float4* __restrict__ output) {
  const int i = item();
  if (i >= count) return;
  ushort4 x[4];
  for (int j = 0; j < 4; ++j) x[j] = input[i + j * count];
  for (int j = 0; j < 4; ++j) output[i + j * count] = make_float4(x[j].x, x[j].y, x[j].z, x[j].w);
}

/// Each thread takes up to four vectors of each side, `count` apart.
__global__ void read_and_write(int count, const uint4* __restrict__ input, int reads,
                               uint4* __restrict__ output, int writes) {
  const int i = item();
  if (i >= count) return;
  uint4 x[4]{};
  for (int j = 0; j < 4; ++j) {
    if (i + j * count < reads) x[j] = input[i + j * count];
  }
  uint4 all{};
  for (const uint4& v : x) all = {all.x ^ v.x, all.y ^ v.y, all.z ^ v.z, all.w ^ v.w};
  for (int j = 0; j < 4; ++j) {
    if (i + j * count < writes) output[i + j * count] = all;
  }
  // This rare store makes a thread with no result of its own load its input all the same.
  if ((all.x ^ all.y ^ all.z ^ all.w) == 1) output[0] = all;
}

class Baseline final : public GpuContender {
 public:
  explicit Baseline(const Workload& workload)
      : frame_(workload.layout.frame),
        window_(cuda::copy_to_device(workload.window)),
        lines_(cuda::allocate_device(sizeof(Complex) * frame_.samples * frame_.lines)),
        plan_(CUFFT_C2C, frame_.samples, frame_.lines) {}

  void enqueue(InputView input, const PerOutput<OutputView>& results,
               cudaStream_t stream) override {
    auto* const lines = as<Complex>(lines_);
    const int count = frame_.lines * frame_.samples;
    launch(window_each, count, stream, frame_.samples, input.row<const std::uint16_t>(0),
           as<float>(window_), lines);
    plan_.forward(lines, stream);
    launch(magnitude_each, count, stream, lines, results[0].row<float>(0));
  }

 private:
  FrameShape frame_;
  Buffer window_;
  Buffer lines_;
  cuda::CufftPlan plan_;
};

class BestCufft final : public GpuContender {
 public:
  explicit BestCufft(const Workload& workload)
      : frame_(workload.layout.frame),
        window_(cuda::copy_to_device(workload.window)),
        lines_(cuda::allocate_device(sizeof(float) * frame_.samples * frame_.lines)),
        spectra_(cuda::allocate_device(sizeof(Complex) * (frame_.samples / 2 + 1) * frame_.lines)),
        plan_(CUFFT_R2C, frame_.samples, frame_.lines) {}

  void enqueue(InputView input, const PerOutput<OutputView>& results,
               cudaStream_t stream) override {
    launch(window_fours, frame_.lines * frame_.samples / 4, stream, frame_.samples / 4,
           input.row<const ushort4>(0), as<float4>(window_), as<float4>(lines_));
    plan_.forward(as<float>(lines_), as<Complex>(spectra_), stream);
    magnitude_mirrored<<<frame_.lines, kBlock, 0, stream>>>(frame_.samples, as<Complex>(spectra_),
                                                            results[0].row<float>(0));
    SPECTRAD_CHECK(cudaGetLastError());
  }

 private:
  FrameShape frame_;
  Buffer window_;
  Buffer lines_;
  Buffer spectra_;
  cuda::CufftPlan plan_;
};

class Floor final : public GpuContender {
 public:
  explicit Floor(const FrameShape& frame) : frame_(frame) {}

  void enqueue(InputView input, const PerOutput<OutputView>& results,
               cudaStream_t stream) override {
    launch(convert, frame_.lines * frame_.samples / 16, stream, input.row<const ushort4>(0),
           results[0].row<float4>(0));
  }

 private:
  FrameShape frame_;
};

class TrafficFloor final : public GpuContender {
 public:
  explicit TrafficFloor(const Layout& layout)
      : reads_(static_cast<int>(layout.frame.bytes() / sizeof(uint4))),
        writes_(static_cast<int>(layout.result_bytes() / sizeof(uint4))) {}

  void enqueue(InputView input, const PerOutput<OutputView>& results,
               cudaStream_t stream) override {
    launch(read_and_write, (std::max(reads_, writes_) + 3) / 4, stream, input.row<const uint4>(0),
           reads_, results[0].row<uint4>(0), writes_);
  }

 private:
  int reads_;
  int writes_;
};

}  // namespace

std::unique_ptr<GpuContender> make_baseline(const Workload& workload) {
  return std::make_unique<Baseline>(workload);
}

std::unique_ptr<GpuContender> make_best_cufft(const Workload& workload) {
  return std::make_unique<BestCufft>(workload);
}

std::unique_ptr<GpuContender> make_floor(const Workload& workload) {
  return std::make_unique<Floor>(workload.layout.frame);
}

std::unique_ptr<GpuContender> make_traffic_floor(const Workload& workload) {
  return std::make_unique<TrafficFloor>(workload.layout);
}

}  // namespace spectrad::bench
