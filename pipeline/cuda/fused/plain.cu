// The kernel for whole lines of real 16-bit samples with no resampling or dispersion, and plain
// outputs. Its samples go straight to the registers. Where those have room, a group stays for line
// after line, keeps its tables in them, and loads the next line while it works on this one.
#include "pipeline/cuda/fused/variant.cuh"

namespace spectrad::cuda::fused {
namespace {

template <class Group>
constexpr bool kResident = Group::kHeld <= 32;

/// How many blocks should fit a multiprocessor. Resident ones are as many as its registers hold,
/// up to the 16 that every GPU allows.
template <class Group>
constexpr int kPlainBlocks = (Group::kHeld <= 16   ? 16
                              : Group::kHeld == 32 ? 8
                                                   : kWarpsOfLongLines) *
                             32 / Group::kBlockThreads;

/// Makes a function like `read` that answers for the first `kCount` indices from registers.
template <int kCount, class Read>
__device__ __forceinline__ auto kept(Read read) {
  if constexpr (kCount > 0) {
    Complex entries[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) entries[i] = read(i);
    return [entries, read](int i) { return i < kCount ? entries[i] : read(i); };
  } else {
    return read;
  }
}

/// Bare samples are `u16le`, with no shift or background, and the default output is all bins as
/// linear floats. Testing for either in the loop would cost a twentieth of the time.
template <class Group, bool kBare, bool kToDefault>
__global__ void __launch_bounds__(Group::kBlockThreads, kPlainBlocks<Group>)
    plain_kernel(DeviceSteps steps, CodeDecoder decoder, Twiddles twiddles, InputView input,
                 Stores stores, Outputs outputs) {
  if constexpr (kToDefault) {
    stores = {Stores::kDirect, true};
    outputs[0].scale = Scale::linear;
  }
  constexpr int kHeld = Group::kHeld;
  constexpr int kPassFactors = Group::kSecondSize / 2;
  const Group group{};
  int line = group.first_line();
  if (line >= steps.lines) return;

  unsigned words[kHeld];
  const auto load = [&](int which) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      words[i] = __ldcs(input.row<const unsigned>(which) + group.point(i));
    }
  };
  load(line);
  const auto pair_of = [&](const float* table, int i) {
    return read_table(reinterpret_cast<const Complex*>(table) + group.point(i));
  };
  // A background passes through the registers too, which leaves room for only part of the window.
  constexpr int kKept = kResident<Group> ? kHeld : 0;
  constexpr int kKeptWeights = kBare ? kKept : kKept == 32 ? 12 : 0;
  const auto window = kept<kKeptWeights>([&](int i) { return pair_of(steps.halved_window, i); });
  const auto pass_twiddle = kept<kKept / 2>([&](int i) {
    return second_pass_twiddle(group, twiddles.single.real_pass, i % kPassFactors,
                               i / kPassFactors);
  });
  const auto split_twiddle =
      kept<kKept / 2>([&](int i) { return read_table(twiddles.single.split + group.point(i)); });

  const CodeDecoder decode = kBare ? CodeDecoder::of_bare_u16le() : decoder;
  for (;;) {
    Spectrum<Group, decltype(split_twiddle)> spectrum(group, split_twiddle);
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      Complex pair{decode(words[i], 0), decode(words[i], 1)};
      if constexpr (!kBare) pair = pair - pair_of(steps.background_curve, i);
      const Complex weights = window(i);
      spectrum.held[i] = {pair.re * weights.re, pair.im * weights.im};
    }

    const int next = line + gridDim.x * Group::kLinesInBlock;
    const bool goes_on = kResident<Group> && next < steps.lines;
    if (goes_on) load(next);
    spectrum.transform([&](int i, int square) { return pass_twiddle(i + square * kPassFactors); });
    store(group, spectrum, steps, stores, outputs, line);
    if (!goes_on) return;
    line = next;
  }
}

}  // namespace

Variant plain_variant(const Steps& steps, Stores stores, Scale first_scale) {
  const bool bare = steps.format == SampleFormat::u16le && steps.shift == 0 &&
                    steps.background == Background::none;
  const bool default_output =
      stores.way == Stores::kDirect && stores.upper_half && first_scale == Scale::linear;
  return variant_of_size(steps.fft_size, [&](auto size) {
    using Group = LineGroup<decltype(size)::value, Line::plain, SinglePrecision>;
    const Variant::Kernel kernel = !bare            ? plain_kernel<Group, false, false>
                                   : default_output ? plain_kernel<Group, true, true>
                                                    : plain_kernel<Group, true, false>;
    return Variant::of<Group>(kernel, kResident<Group> ? kPlainBlocks<Group> : 0);
  });
}

}  // namespace spectrad::cuda::fused
