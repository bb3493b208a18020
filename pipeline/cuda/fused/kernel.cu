// The whole of a frame's arithmetic in one kernel: nothing but the input and the output crosses
// the GPU's memory bus. This file chooses the variant of it.
#include "pipeline/cuda/fused/variant.cuh"

namespace spectrad::cuda::fused {
namespace {

bool is_plain(const Steps& steps, InputView input, Stores stores) {
  return !steps.complex && bits_of(steps.format) == 16 && steps.samples == steps.fft_size &&
         steps.background != Background::line_mean && steps.interpolation == Interpolation::none &&
         input.aligned_to(sizeof(unsigned)) &&
         (stores.way == Stores::kDirect || stores.way == Stores::kLevels);
}

Variant choose_variant(const DeviceSteps& steps, const CodeDecoder& decoder, InputView input,
                       Stores stores, const Outputs& outputs) {
  const Line line = steps.components == 2 ? Line::iq : steps.complex ? Line::dispersed : Line::real;
  if (line == Line::dispersed) {
    if (const auto usual = imaging_variant(steps, decoder, input, stores)) return *usual;
  }
  if (steps.half.weights != nullptr) return half_variant(steps.fft_size, line);
  if (is_plain(steps, input, stores)) return plain_variant(steps, stores, outputs[0].scale);
  return single_variant(steps.fft_size, line);
}

}  // namespace

int shared_bytes_for(int fft_size) {
  return single_variant(fft_size, Line::iq).block.shared_bytes;
}

cudaError_t prepare(int fft_size) {
  constexpr int kGivenUnasked = 48 * 1024;
  for (const Line line : {Line::dispersed, Line::iq}) {
    for (const Variant variant : {single_variant(fft_size, line), half_variant(fft_size, line)}) {
      if (variant.block.shared_bytes <= kGivenUnasked) continue;
      const cudaError_t error = cudaFuncSetAttribute(entry_of(variant.kernel),
                                                     cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                     variant.block.shared_bytes);
      if (error != cudaSuccess) return error;
    }
  }
  return cudaSuccess;
}

cudaError_t launch(const DeviceSteps& steps, const Twiddles& twiddles, InputView input,
                   const Outputs& outputs, int multiprocessors, cudaStream_t stream) {
  const Stores stores = Stores::of(outputs, steps.fft_size);
  const float scale = steps.half.weights == nullptr ? 1 : steps.half.sample_scale;
  const CodeDecoder decoder = CodeDecoder::of(steps.format, steps.shift, scale);
  const Variant chosen = choose_variant(steps, decoder, input, stores, outputs);
  int blocks = (steps.lines + chosen.lines_in_block - 1) / chosen.lines_in_block;
  if (chosen.resident_blocks > 0)
    blocks = std::min(blocks, chosen.resident_blocks * multiprocessors);
  return cuda::launch(chosen.kernel, blocks, chosen.block, stream, steps, decoder, twiddles, input,
                      stores, outputs);
}

}  // namespace spectrad::cuda::fused
