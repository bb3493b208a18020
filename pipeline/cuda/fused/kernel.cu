// The whole of a frame's arithmetic in one kernel: nothing but the input and the output crosses
// the GPU's memory bus.
#include "pipeline/cuda/fused/fft.cuh"
#include "pipeline/cuda/fused/load.cuh"
#include "pipeline/cuda/fused/store.cuh"
#include "pipeline/cuda/launch.cuh"

namespace spectrad::cuda::fused {
namespace {

/// How many blocks should fit a multiprocessor, which caps their registers. A few spills are worth
/// the extra warps, but only where there is shared memory for those: not on a Xavier.
template <class Team>
constexpr int resident_blocks() {
#if __CUDA_ARCH__ >= 800
#if __CUDA_ARCH__ == 900
  if (Team::kHeld <= 32 && Team::kLine == Line::plain) return 20;
#endif
  if (Team::kHeld <= 32) return 16;
  if (sizeof(typename Team::Tile) < 10000) return 12;
#endif
  return 256 / Team::kBlockThreads;
}

template <class Team>
__global__ void __launch_bounds__(Team::kBlockThreads, resident_blocks<Team>())
    fused_kernel(Steps steps, Twiddles twiddles, const void* input, void* output) {
  __shared__ typename Team::Tile tiles[Team::kTeamsInBlock];
  const int team_number = Team::kTeamsInBlock == 1 ? 0 : threadIdx.x / Team::kThreads;
  const Team team{static_cast<int>(threadIdx.x % Team::kThreads), &tiles[team_number]};
  const int line = blockIdx.x * Team::kTeamsInBlock + team_number;
  if (line >= steps.lines) return;

  typename Team::Registers held;
  load_line(team, steps, input, line, held);
  if constexpr (Team::kComplex) {
    fft(team, twiddles.full_size, held);
    stage_complex_magnitudes(team, steps, held);
  } else {
    fft(team, twiddles.half_size, held);
    stage_real_magnitudes(team, steps, twiddles.split, held);
  }
  store_line(team, steps, output, line);
}

struct Variant {
  void (*kernel)(Steps, Twiddles, const void*, void*);
  int block_threads;
  int lines_in_block;
};

template <int kFftSize, Line kLine>
Variant variant() {
  using Chosen = Team<kFftSize, kLine>;
  return {fused_kernel<Chosen>, Chosen::kBlockThreads, Chosen::kTeamsInBlock};
}

template <int kFftSize>
Variant variant_for(const Steps& steps) {
  if (steps.components == 2) return variant<kFftSize, Line::iq>();
  if (steps.complex) return variant<kFftSize, Line::dispersed>();
  const bool plain = steps.format == SampleFormat::u16le && steps.shift == 0 &&
                     steps.samples == kFftSize && steps.background == Background::none &&
                     steps.interpolation == Interpolation::none;
  return plain ? variant<kFftSize, Line::plain>() : variant<kFftSize, Line::real>();
}

}  // namespace

cudaError_t launch(const Steps& steps, const Twiddles& twiddles, const void* input, void* output,
                   cudaStream_t stream) {
  Variant chosen{};
  switch (steps.fft_size) {
    case 512: chosen = variant_for<512>(steps); break;
    case 1024: chosen = variant_for<1024>(steps); break;
    case 2048: chosen = variant_for<2048>(steps); break;
    case 4096: chosen = variant_for<4096>(steps); break;
    default: return cudaErrorInvalidValue;
  }
  const int blocks = (steps.lines + chosen.lines_in_block - 1) / chosen.lines_in_block;
  return cuda::launch(chosen.kernel, blocks, chosen.block_threads, stream, steps, twiddles, input,
                      output);
}

}  // namespace spectrad::cuda::fused
