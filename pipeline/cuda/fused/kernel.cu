// The whole of a frame's arithmetic in one kernel: nothing but the input and the output crosses
// the GPU's memory bus.
#include "pipeline/cuda/fused/fft.cuh"
#include "pipeline/cuda/fused/load.cuh"
#include "pipeline/cuda/fused/store.cuh"
#include "pipeline/cuda/fused/store_bins.cuh"
#include "pipeline/cuda/launch.cuh"
#include "pipeline/fused_sizes.hpp"

namespace spectrad::cuda::fused {
namespace {

/// How many blocks should fit a multiprocessor, which caps their registers. A few spills are worth
/// the extra warps, but only where there is shared memory for those: not on a Xavier.
template <class Group>
constexpr int resident_blocks() {
#if __CUDA_ARCH__ >= 800
#if __CUDA_ARCH__ == 900
  if (Group::kHeld <= 32 && Group::kLine == Line::plain) return 20;
#endif
  if (Group::kHeld <= 32) return 16;
  if (sizeof(typename Group::Tile) < 10000) return 12;
#endif
  return 256 / Group::kBlockThreads;
}

/// What the outputs ask of the stages after the FFT.
struct Stores {
  bool plain;       ///< Magnitudes are enough.
  bool upper_half;  ///< Bins from the middle of the spectrum up have to be staged.
};

Stores stores_for(const Steps& steps, const Outputs& outputs) {
  // A real line's lower half includes the middle bin.
  const int lower_end = steps.fft_size / 2 + (steps.complex ? 0 : 1);
  const auto needs_upper_half = [&](const Output& output) {
    return output.first_bin < 0 ||
           (output.end_bin() > lower_end && !is_mirrored(output, steps.complex, steps.fft_size));
  };
  return {all_plain(outputs), std::any_of(outputs.begin(), outputs.end(), needs_upper_half)};
}

template <class Group>
__global__ void __launch_bounds__(Group::kBlockThreads, resident_blocks<Group>())
    fused_kernel(Steps steps, Twiddles twiddles, InputView input, Stores stores, Outputs outputs) {
  __shared__ typename Group::Tile tiles[Group::kGroupsInBlock];
  const int group_number = Group::kGroupsInBlock == 1 ? 0 : threadIdx.x / Group::kThreads;
  const Group group{static_cast<int>(threadIdx.x % Group::kThreads), &tiles[group_number]};
  const int line = blockIdx.x * Group::kGroupsInBlock + group_number;
  if (line >= steps.lines) return;

  typename Group::Registers held;
  load_line(group, steps, input, line, held);
  if constexpr (Group::kComplex) {
    fft(group, twiddles.full_size, held);
    if (!stores.plain) return store_complex_bins(group, stores.upper_half, held, outputs, line);
    stage_complex_magnitudes(group, stores.upper_half, held);
  } else {
    fft(group, twiddles.half_size, held);
    // A branch here keeps the compiler from overlapping the stages, which the plain kernel would
    // feel.
    if constexpr (Group::kLine != Line::plain) {
      if (!stores.plain) return store_real_bins(group, twiddles.split, held, outputs, line);
    }
    stage_real_magnitudes(group, stores.upper_half, twiddles.split, held);
  }
  // The first output is read before the loop, where its address is a constant and costs no wait.
  Output output = outputs[0];
#pragma unroll 1
  for (int next = 1;; ++next) {
    store_row(group, output, line);
    if (next == outputs.size()) return;
    output = outputs[next];
  }
}

struct Variant {
  void (*kernel)(Steps, Twiddles, InputView, Stores, Outputs);
  int block_threads;
  int lines_in_block;
};

template <int kFftSize, Line kLine>
Variant variant() {
  using Chosen = LineGroup<kFftSize, kLine>;
  return {fused_kernel<Chosen>, Chosen::kBlockThreads, Chosen::kGroupsInBlock};
}

template <int kFftSize>
Variant variant_for(const Steps& steps, InputView input, Stores stores) {
  if (steps.components == 2) return variant<kFftSize, Line::iq>();
  if (steps.complex) return variant<kFftSize, Line::dispersed>();
  const bool plain = steps.format == SampleFormat::u16le && steps.shift == 0 &&
                     steps.samples == kFftSize && steps.background == Background::none &&
                     steps.interpolation == Interpolation::none &&
                     input.aligned_to(sizeof(unsigned)) && stores.plain;
  return plain ? variant<kFftSize, Line::plain>() : variant<kFftSize, Line::real>();
}

/// Its kernel is null if the FFT size is not one of kFusedSizes.
template <std::size_t... kIndex>
Variant choose_variant(const Steps& steps, InputView input, Stores stores,
                       std::index_sequence<kIndex...>) {
  Variant chosen{};
  ((chosen = steps.fft_size == kFusedSizes[kIndex]
                 ? variant_for<kFusedSizes[kIndex]>(steps, input, stores)
                 : chosen),
   ...);
  return chosen;
}

}  // namespace

cudaError_t launch(const Steps& steps, const Twiddles& twiddles, InputView input,
                   const Outputs& outputs, cudaStream_t stream) {
  const Stores stores = stores_for(steps, outputs);
  const Variant chosen =
      choose_variant(steps, input, stores, std::make_index_sequence<kFusedSizes.size()>{});
  if (chosen.kernel == nullptr) return cudaErrorInvalidValue;
  const int blocks = (steps.lines + chosen.lines_in_block - 1) / chosen.lines_in_block;
  return cuda::launch(chosen.kernel, blocks, chosen.block_threads, stream, steps, twiddles, input,
                      stores, outputs);
}

}  // namespace spectrad::cuda::fused
