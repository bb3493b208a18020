// The general kernel once more, for what most OCT cameras give: whole lines of 1024 to 4096 samples
// of 16 bits, resampled by the cubic. With no branch between its stages, the compiler overlaps
// them.
#include "pipeline/cuda/fused/general_kernel.cuh"

namespace spectrad::cuda::fused {
namespace {

bool is_usual(const Steps& steps, const CodeDecoder& decoder, InputView input) {
  return decoder.bits == 16 && steps.samples == steps.fft_size && input.aligned_to(sizeof(uint2)) &&
         steps.background != Background::line_mean && steps.interpolation == Interpolation::cubic;
}

template <class Group, bool kDirect>
__global__ void __launch_bounds__(Group::kBlockThreads, kGeneralBlocks<Group>)
    imaging_kernel(DeviceSteps steps, CodeDecoder decoder, Twiddles twiddles, InputView input,
                   Stores stores, Outputs outputs) {
  // These repeat is_usual() as constants, from which the compiler sees what it can leave out. Any
  // other background than a line's own mean comes as a curve.
  decoder.bits = 16;
  steps.samples = Group::kSize;
  steps.background = Background::curve;
  steps.interpolation = Interpolation::cubic;
  if (!input.aligned_to(sizeof(uint2))) return;
  if constexpr (kDirect) stores.way = Stores::kDirect;
  process_line<Group>(steps, decoder, twiddles, input, stores, outputs);
}

template <int kSize, class Precision, bool kDirect>
Variant variant() {
  using Group = LineGroup<kSize, Line::dispersed, Precision>;
  return Variant::of<Group>(imaging_kernel<Group, kDirect>);
}

/// Half precision is slow to compile, so only its direct store is here.
template <int kSize>
std::optional<Variant> variant_for(bool half, bool direct) {
  if (half && !direct) return std::nullopt;
  if (half) return variant<kSize, HalfPrecision, true>();
  return direct ? variant<kSize, SinglePrecision, true>()
                : variant<kSize, SinglePrecision, false>();
}

}  // namespace

std::optional<Variant> imaging_variant(const DeviceSteps& steps, const CodeDecoder& decoder,
                                       InputView input, Stores stores) {
  if (!is_usual(steps, decoder, input)) return std::nullopt;
  const bool half = steps.half.weights != nullptr;
  const bool direct = stores.way == Stores::kDirect;
  switch (steps.fft_size) {
    case 1024: return variant_for<1024>(half, direct);
    case 2048: return variant_for<2048>(half, direct);
    case 4096: return variant_for<4096>(half, direct);
    default: return std::nullopt;
  }
}

}  // namespace spectrad::cuda::fused
