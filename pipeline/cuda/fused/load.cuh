// The stages before the FFT. Each byte of the input is read once.
#pragma once

#include "pipeline/cuda/fused/line_group.cuh"

namespace spectrad::cuda::fused {

/// Floats before a staged line, for the taps past its start. Four keep it aligned.
constexpr int kMargin = 4;

/// Puts 16 bits under the exponent of 2^23, and subtracts that. It is exact, and unlike the
/// conversion instruction it does not queue behind loads and stores.
__device__ __forceinline__ float half_as_float(unsigned word, int half) {
  return __uint_as_float(__byte_perm(word, 0x4b000000, half == 0 ? 0x7610 : 0x7632)) - 0x1p23F;
}

/// Window and FFT alone: a pair of u16le samples is a complex point, and goes straight to its
/// register.
template <class Team>
__device__ __forceinline__ void load_plain(const Team& team, const Steps& steps, const void* input,
                                           int line, typename Team::Registers& held) {
  const auto* const pairs =
      reinterpret_cast<const unsigned*>(line_of<SampleFormat::u16le>(steps, input, line));
  const auto* const weights = reinterpret_cast<const float2*>(steps.window);
#pragma unroll
  for (int i = 0; i < Team::kHeld; ++i) {
    const unsigned pair = __ldcs(pairs + team.point(i));  // streams past the cached tables
    const float2 weight = weights[team.point(i)];
    held[i] = {half_as_float(pair, 0) * weight.x, half_as_float(pair, 1) * weight.y};
  }
}

/// Four values a thread, in one vector.
template <SampleFormat kFormat, class Team>
__device__ __forceinline__ void decode_fours(const Team& team, const Steps& steps,
                                             const Word<kFormat>* words, int count, float* staged) {
  using Codes = Pack<Word<kFormat>, 4>;
  using Four = Pack<float, 4>;
#pragma unroll 8
  for (int i = team.thread; i < count / 4; i += Team::kThreads) {
    const Codes codes = reinterpret_cast<const Codes*>(words)[i];
    Four four = reinterpret_cast<const Four*>(steps.background_curve)[i];
#pragma unroll
    for (int j = 0; j < 4; ++j) four.at[j] = decode<kFormat>(codes.at, j, steps.shift) - four.at[j];
    reinterpret_cast<Four*>(staged)[i] = four;
  }
}

/// No vector has a pair's three bytes. So three in four threads load a word each, and shuffles deal
/// every thread its pair.
template <SampleFormat kFormat, class Team>
__device__ __forceinline__ void decode_packed(const Team& team, const Steps& steps,
                                              const std::uint8_t* bytes, int count, float* staged) {
  constexpr int kLanes = Team::kThreads < 32 ? Team::kThreads : 32;
  const int lane = team.thread % kLanes;
#pragma unroll 4
  for (int first = team.thread - lane; first < count / 2; first += Team::kThreads) {
    const int word = first / 4 * 3 + lane;
    const bool loads = lane < kLanes / 4 * 3 && word < count / 8 * 3;
    const unsigned mine = loads ? reinterpret_cast<const unsigned*>(bytes)[word] : 0;
    const unsigned bits = __funnelshift_r(__shfl_sync(team.lanes(), mine, 3 * lane / 4, kLanes),
                                          __shfl_sync(team.lanes(), mine, 3 * lane / 4 + 1, kLanes),
                                          3 * lane % 4 * 8);
    const std::uint8_t pair[]{std::uint8_t(bits), std::uint8_t(bits >> 8),
                              std::uint8_t(bits >> 16)};
    const int i = first + lane;
    if (i >= count / 2) continue;
    const float2 background = reinterpret_cast<const float2*>(steps.background_curve)[i];
    reinterpret_cast<float2*>(staged)[i] = {decode<kFormat>(pair, 0, steps.shift) - background.x,
                                            decode<kFormat>(pair, 1, steps.shift) - background.y};
  }
}

/// Decodes a line into `staged`, less the background curve (all zeros where there is none).
template <SampleFormat kFormat, class Team>
__device__ __forceinline__ void decode_line(const Team& team, const Steps& steps, const void* input,
                                            int line, float* staged) {
  constexpr bool kPacked = bits_of(kFormat) == 12;
  const Word<kFormat>* const words = line_of<kFormat>(steps, input, line);
  const int count = steps.samples * Team::kComponents;
  if (count % (kPacked ? 8 : 4) != 0) {  // then lines do not start on a vector's boundary
    for (int i = team.thread; i < count; i += Team::kThreads) {
      staged[i] = decode<kFormat>(words, i, steps.shift) - steps.background_curve[i];
    }
  } else if constexpr (kPacked) {
    decode_packed<kFormat>(team, steps, words, count, staged);
  } else {
    decode_fours<kFormat>(team, steps, words, count, staged);
  }
}

/// What is summed is the difference from the first sample, which keeps a float sum nearly exact.
template <class Team>
__device__ __forceinline__ void subtract_own_mean(const Team& team, const Steps& steps,
                                                  float* staged) {
  const int count = steps.samples * Team::kComponents;
  const int stride = Team::kThreads * Team::kComponents;
  for (int part = 0; part < Team::kComponents; ++part) {
    const int start = team.thread * Team::kComponents + part;
    const float first = staged[part];
    float sum = 0;
    for (int i = start; i < count; i += stride) sum += staged[i] - first;
    const float rest = team.sum(sum) / steps.samples;
    for (int i = start; i < count; i += stride) staged[i] = staged[i] - first - rest;
    team.sync();
  }
}

/// Leaves the line in shared memory, decoded, less its background, and ready to be read past its
/// ends.
template <class Team>
__device__ __forceinline__ const float* stage_line(const Team& team, const Steps& steps,
                                                   const void* input, int line) {
  float* const staged = team.floats() + kMargin;
  with_format(Team::kLine == Line::iq ? SampleFormat::ci16le : steps.format, [&](auto format) {
    decode_line<decltype(format)::value>(team, steps, input, line, staged);
  });
  team.sync();
  if (steps.background == Background::line_mean) subtract_own_mean(team, steps, staged);

  if (steps.interpolation == Interpolation::none) {
    for (int i = steps.samples * Team::kComponents + team.thread;
         i < steps.fft_size * Team::kComponents; i += Team::kThreads) {
      staged[i] = 0;
    }
  } else if (team.thread == 0) {
    repeat_end_samples(steps, staged);
  }
  team.sync();
  return staged;
}

/// Takes a staged line to the registers, resampled and multiplied by window and dispersion at once.
template <Interpolation kInterpolation, class Team>
__device__ __forceinline__ void gather(const Team& team, const Steps& steps, const float* staged,
                                       typename Team::Registers& held) {
  const auto sample = [&](int m, int part) {
    const auto tap = [&](int index) { return staged[index * Team::kComponents + part]; };
    if constexpr (kInterpolation == Interpolation::none) {
      return tap(m);
    } else {
      return interpolate<kInterpolation>(steps.positions[m], tap);
    }
  };
#pragma unroll
  for (int i = 0; i < Team::kHeld; ++i) {
    const int point = team.point(i);
    if constexpr (Team::kLine == Line::iq) {
      held[i] = Complex{sample(point, 0), sample(point, 1)} * steps.phasors[point];
    } else if constexpr (Team::kLine == Line::dispersed) {
      held[i] = sample(point, 0) * steps.phasors[point];
    } else {  // a pair of samples is a complex point
      const float2 weight = reinterpret_cast<const float2*>(steps.window)[point];
      held[i] = {sample(2 * point, 0) * weight.x, sample(2 * point + 1, 0) * weight.y};
    }
  }
  team.sync();
}

/// Every step before the FFT.
template <class Team>
__device__ __forceinline__ void load_line(const Team& team, const Steps& steps, const void* input,
                                          int line, typename Team::Registers& held) {
  if constexpr (Team::kLine == Line::plain) {
    load_plain(team, steps, input, line, held);
  } else {
    const float* const staged = stage_line(team, steps, input, line);
    switch (steps.interpolation) {
      case Interpolation::cubic: return gather<Interpolation::cubic>(team, steps, staged, held);
      case Interpolation::linear: return gather<Interpolation::linear>(team, steps, staged, held);
      default: return gather<Interpolation::none>(team, steps, staged, held);
    }
  }
}

}  // namespace spectrad::cuda::fused
