// The whole of a frame's arithmetic in one kernel: nothing but the input and the output crosses
// the GPU's memory bus.
#include "pipeline/cuda/fused/fft.cuh"
#include "pipeline/cuda/fused/load.cuh"
#include "pipeline/cuda/fused/store.cuh"

namespace spectrad::cuda::fused {
namespace {

/// What decides a line's need for registers. Every other setting is a branch that all threads take
/// alike.
enum class Line { plain, real, complex };

template <int kFftSize, Line kLine>
using TeamFor = Team<kLine == Line::complex ? kFftSize : kFftSize / 2>;

template <class Team, Line kLine>
__global__ void __launch_bounds__(Team::kBlockThreads, 4)
    fused_kernel(Steps steps, Twiddles twiddles, const void* input, void* output) {
  __shared__ typename Team::Tile tiles[Team::kTeamsInBlock];
  const int team_number = threadIdx.x / Team::kThreads;
  const Team team{static_cast<int>(threadIdx.x % Team::kThreads), &tiles[team_number]};
  const int line = blockIdx.x * Team::kTeamsInBlock + team_number;
  if (line >= steps.lines) return;

  typename Team::Registers held;
  if constexpr (kLine == Line::plain) {
    load_plain(team, steps, input, line, held);
  } else if constexpr (kLine == Line::real) {
    gather_real(team, steps, stage_line(team, steps, input, line), held);
  } else {
    gather_complex(team, steps, stage_line(team, steps, input, line), held);
  }

  if constexpr (kLine == Line::complex) {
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
  using Team = TeamFor<kFftSize, kLine>;
  return {fused_kernel<Team, kLine>, Team::kBlockThreads, Team::kTeamsInBlock};
}

template <int kFftSize>
Variant variant_for(const Steps& steps) {
  if (steps.complex) return variant<kFftSize, Line::complex>();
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
  chosen.kernel<<<blocks, chosen.block_threads, 0, stream>>>(steps, twiddles, input, output);
  return cudaGetLastError();
}

}  // namespace spectrad::cuda::fused
