#include <cufftdx.hpp>

#include "pipeline/cuda/runtime.hpp"
#include "tools/bench/cuda/cufftdx.hpp"

namespace spectrad::bench {
namespace {

/// The peer gets its positions as one fixed-point word each, as the fused kernel does.
struct PeerSteps : Steps {
  const unsigned* packed_positions;
};

constexpr int kFractionBits = 19;

std::vector<unsigned> packed_positions(const Steps& steps) {
  std::vector<unsigned> words(steps.fft_size);
  for (int m = 0; m < steps.resampled; ++m) {
    const Position at = steps.positions[m];
    words[m] = std::llround(std::ldexp(at.index + double{at.fraction}, kFractionBits));
  }
  return words;
}

/// Under the exponent of 16, the fraction's last bit is the mantissa's last.
__device__ float fraction_of(unsigned word) {
  return __uint_as_float((word & ((1U << kFractionBits) - 1)) | __float_as_uint(16)) - 16;
}

template <int kSize, int kHeld, int kLines>
using Common = decltype(cufftdx::Block() + cufftdx::Size<kSize>() + cufftdx::Precision<float>() +
                        cufftdx::ElementsPerThread<kHeld>() + cufftdx::FFTsPerBlock<kLines>() +
                        cufftdx::SM<SPECTRAD_CUFFTDX_ARCHITECTURE * 10>());

/// Folding does a real line as a complex one of half the length, as the fused engine does.
template <int kSize, int kHeld, int kLines>
using RealFft = decltype(Common<kSize, kHeld, kLines>() + cufftdx::Type<cufftdx::fft_type::r2c>() +
                         cufftdx::RealFFTOptions<cufftdx::complex_layout::natural,
                                                 cufftdx::real_mode::folded>());

template <int kSize, int kHeld, int kLines>
using ComplexFft =
    decltype(Common<kSize, kHeld, kLines>() + cufftdx::Type<cufftdx::fft_type::c2c>() +
             cufftdx::Direction<cufftdx::fft_direction::forward>());

extern __shared__ float4 peer_memory[];

/// The last block's spare threads repeat the last line, since all have to take part in the FFT.
template <class Fft>
__device__ int line_of_thread(const PeerSteps& steps) {
  return min(blockIdx.x * Fft::ffts_per_block + threadIdx.y, steps.lines - 1);
}

template <class Fft>
__global__ void __launch_bounds__(Fft::max_threads_per_block)
    plain_peer(PeerSteps steps, InputView input, OutputView output) {
  constexpr int kSize = cufftdx::size_of<Fft>::value;
  using Point = typename Fft::value_type;
  const int line = line_of_thread<Fft>(steps);
  Point held[Fft::storage_size];
#pragma unroll
  for (int i = 0; i < Fft::input_ept; ++i) {
    const int pair = threadIdx.x + i * Fft::stride;
    const ushort2 codes = __ldg(input.row<const ushort2>(line) + pair);
    const float2 half = __ldg(reinterpret_cast<const float2*>(steps.halved_window) + pair);
    held[i] = Point{codes.x * half.x, codes.y * half.y};
  }
  Fft().execute(held, peer_memory);
  float* const row = output.row<float>(line);
#pragma unroll
  for (int i = 0; i < Fft::output_ept; ++i) {
    const int k = threadIdx.x + i * Fft::stride;
    if (k > kSize / 2) break;
    const float level = 2 * magnitude({held[i].x, held[i].y});
    row[k] = level;
    if (k > 0 && k < kSize / 2) row[kSize - k] = level;
  }
}

/// The floats of a decoded line, with its margins.
__host__ __device__ constexpr int staged_floats(int size) {
  return size + 8;
}

template <class Fft>
__global__ void __launch_bounds__(Fft::max_threads_per_block)
    imaging_peer(PeerSteps steps, InputView input, OutputView output) {
  constexpr int kSize = cufftdx::size_of<Fft>::value;
  using Point = typename Fft::value_type;
  const int line = line_of_thread<Fft>(steps);
  float* const staged = &peer_memory[1].x + threadIdx.y * staged_floats(kSize);
#pragma unroll
  for (int i = 0; i < Fft::elements_per_thread / 4; ++i) {
    const int four = threadIdx.x + i * Fft::stride;
    const ushort4 codes = __ldg(input.row<const ushort4>(line) + four);
    const float4 under = __ldg(reinterpret_cast<const float4*>(steps.background_curve) + four);
    const float4 values{codes.x - under.x, codes.y - under.y, codes.z - under.z, codes.w - under.w};
    reinterpret_cast<float4*>(staged)[four] = values;
    if (i == 0 && threadIdx.x == 0) staged[-1] = values.x;
    if (i + 1 == Fft::elements_per_thread / 4 && threadIdx.x + 1 == Fft::stride) {
      staged[kSize] = staged[kSize + 1] = values.w;
    }
  }
  __syncthreads();

  Point held[Fft::storage_size];
#pragma unroll
  for (int i = 0; i < Fft::elements_per_thread; ++i) {
    const int m = threadIdx.x + i * Fft::stride;
    const unsigned position = __ldg(steps.packed_positions + m);
    const float value = interpolate<Interpolation::cubic>(fraction_of(position), [&](int tap) {
      return staged[static_cast<int>(position >> kFractionBits) + tap];
    });
    const float2 phasor = __ldg(reinterpret_cast<const float2*>(steps.phasors) + m);
    held[i] = Point{value * phasor.x, value * phasor.y};
  }
  __syncthreads();
  Fft().execute(held, peer_memory);
#pragma unroll
  for (int i = 0; i < Fft::elements_per_thread / 2; ++i) {
    output.row<float>(line)[threadIdx.x + i * Fft::stride] =
        decibels_of_power(power_of({held[i].x, held[i].y}));
  }
}

struct PeerKernel {
  void (*entry)(PeerSteps, InputView, OutputView);
  dim3 block;
  unsigned shared_bytes;
};

class Peer final : public GpuContender {
 public:
  Peer(const Workload& workload, PeerKernel kernel)
      : tables_(cuda::copy_to_device(workload.tables->block())),
        positions_(cuda::copy_to_device(packed_positions(workload.tables->steps()))),
        steps_{workload.tables->steps_in(tables_.get(), 0), as<unsigned>(positions_)},
        kernel_(kernel) {
    SPECTRAD_CHECK(cudaFuncSetAttribute(kernel.entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        kernel.shared_bytes));
  }

  void enqueue(InputView input, const PerOutput<OutputView>& results,
               cudaStream_t stream) override {
    const unsigned blocks = (steps_.lines + kernel_.block.y - 1) / kernel_.block.y;
    kernel_.entry<<<blocks, kernel_.block, kernel_.shared_bytes, stream>>>(steps_, input,
                                                                           results[0]);
    SPECTRAD_CHECK(cudaGetLastError());
  }

 private:
  Buffer tables_;
  Buffer positions_;
  PeerSteps steps_;
  PeerKernel kernel_;
};

/// Adds the kernel whose threads hold `kHeld` values, in blocks of at least `kThreads`.
template <int kSize, int kHeld, int kThreads>
void add_choice(bool imaging, std::vector<PeerKernel>& kernels) {
  constexpr int kOfLine = kSize / kHeld;
  constexpr int kLines = std::max(1, kThreads / kOfLine);
  if constexpr (kOfLine >= 4 && kOfLine <= 512 && (kThreads == 32 || kLines > 1)) {
    if constexpr (kHeld >= 16) {
      using Fft = RealFft<kSize, kHeld, kLines>;
      if (!imaging) kernels.push_back({plain_peer<Fft>, Fft::block_dim, Fft::shared_memory_size});
    }
    if constexpr (kHeld <= 32) {
      using Fft = ComplexFft<kSize, kHeld, kLines>;
      constexpr unsigned kShared = std::max<unsigned>(
          Fft::shared_memory_size, sizeof(float) * kLines * staged_floats(kSize));
      if (imaging) kernels.push_back({imaging_peer<Fft>, Fft::block_dim, kShared});
    }
  }
}

template <int kSize, int... kHeld>
void add_choices(bool imaging, std::vector<PeerKernel>& kernels) {
  (add_choice<kSize, kHeld, 32>(imaging, kernels), ...);
  (add_choice<kSize, kHeld, 128>(imaging, kernels), ...);
}

template <std::size_t... kIndex>
std::vector<PeerKernel> kernels_for(const Steps& steps, std::index_sequence<kIndex...>) {
  std::vector<PeerKernel> kernels;
  ((steps.fft_size == kPowersOfTwo[kIndex]
        ? add_choices<kPowersOfTwo[kIndex], 8, 16, 32, 64>(steps.complex, kernels)
        : void()),
   ...);
  return kernels;
}

}  // namespace

std::vector<MakeContender> cufftdx_makers(const Workload& workload) {
  std::vector<MakeContender> makers;
  if (workload.layout.half_precision) return makers;
  for (const PeerKernel kernel :
       kernels_for(workload.tables->steps(), std::make_index_sequence<kPowersOfTwo.size()>{})) {
    makers.emplace_back([=](const Workload& work) { return std::make_unique<Peer>(work, kernel); });
  }
  return makers;
}

}  // namespace spectrad::bench
