// The stages before the FFT. Each byte of the input is read once.
#pragma once

#include "pipeline/cuda/fused/team.cuh"

namespace spectrad::cuda::fused {

/// Floats before a staged line, for the taps past its start. Four keep it aligned.
constexpr int kMargin = 4;

/// Window and FFT alone: a pair of u16le samples is a complex point, and goes straight to its
/// register.
template <class Team>
__device__ __forceinline__ void load_plain(const Team& team, const Steps& steps, const void* input,
                                           int line, typename Team::Registers& held) {
  const auto* const pairs =
      reinterpret_cast<const ushort2*>(line_of<SampleFormat::u16le>(steps, input, line));
  const auto* const weights = reinterpret_cast<const float2*>(steps.window);
#pragma unroll
  for (int i = 0; i < Team::kHeld; ++i) {
    const ushort2 pair = __ldcs(pairs + team.point(i));  // streams past the cached tables
    const float2 weight = weights[team.point(i)];
    held[i] = {pair.x * weight.x, pair.y * weight.y};
  }
}

/// Decodes a line into `staged`, less the background curve (all zeros where there is none).
template <SampleFormat kFormat, class Team>
__device__ __forceinline__ void decode_line(const Team& team, const Steps& steps, const void* input,
                                            int line, float* staged) {
  const Word<kFormat>* const words = line_of<kFormat>(steps, input, line);
  const int count = steps.samples * steps.components;
  if (count % 4 != 0) {  // then lines do not start on a vector's boundary
    for (int i = team.thread; i < count; i += Team::kThreads) {
      staged[i] = decode<kFormat>(words, i, steps.shift) - steps.background_curve[i];
    }
    return;
  }
  constexpr int kBytes = bits_of(kFormat) / 2;  // of four values
  using Codes = Pack<Word<kFormat>, kBytes / sizeof(Word<kFormat>), (kBytes & -kBytes)>;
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

/// What is summed is the difference from the first sample, which keeps a float sum nearly exact.
template <class Team>
__device__ __forceinline__ void subtract_own_mean(const Team& team, const Steps& steps,
                                                  float* staged) {
  const int count = steps.samples * steps.components;
  const int stride = Team::kThreads * steps.components;
  for (int part = 0; part < steps.components; ++part) {
    const int start = team.thread * steps.components + part;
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
  with_format(steps.format, [&](auto format) {
    decode_line<decltype(format)::value>(team, steps, input, line, staged);
  });
  team.sync();
  if (steps.background == Background::line_mean) subtract_own_mean(team, steps, staged);

  if (steps.interpolation == Interpolation::none) {
    for (int i = steps.samples * steps.components + team.thread;
         i < steps.fft_size * steps.components; i += Team::kThreads) {
      staged[i] = 0;
    }
  } else if (team.thread == 0) {
    repeat_end_samples(steps, staged);
  }
  team.sync();
  return staged;
}

/// Calls `action` with a function (m, stride, part) that gives one component of resampled sample m.
/// The choice is made here, once, so that the caller's unrolled loop has no branch.
template <class Action>
__device__ __forceinline__ void with_resampler(const Steps& steps, const float* staged,
                                               Action action) {
  const auto resampler = [&](auto interpolation) {
    return [&](int m, int stride, int part) {
      return interpolate<decltype(interpolation)::value>(
          steps.positions[m], [&](int index) { return staged[index * stride + part]; });
    };
  };
  if (steps.interpolation == Interpolation::cubic) {
    action(resampler(std::integral_constant<Interpolation, Interpolation::cubic>{}));
  } else if (steps.interpolation == Interpolation::linear) {
    action(resampler(std::integral_constant<Interpolation, Interpolation::linear>{}));
  } else {
    action([&](int m, int stride, int part) { return staged[m * stride + part]; });
  }
}

/// Resamples and windows a real line. A pair of samples is a complex point.
template <class Team>
__device__ __forceinline__ void gather_real(const Team& team, const Steps& steps,
                                            const float* staged, typename Team::Registers& held) {
  const auto* const weights = reinterpret_cast<const float2*>(steps.window);
  with_resampler(steps, staged, [&](auto sample) {
#pragma unroll
    for (int i = 0; i < Team::kHeld; ++i) {
      const int m = 2 * team.point(i);
      const float2 weight = weights[team.point(i)];
      held[i] = {sample(m, 1, 0) * weight.x, sample(m + 1, 1, 0) * weight.y};
    }
  });
  team.sync();
}

/// Resamples a line, and multiplies it by window and dispersion at once.
template <class Team>
__device__ __forceinline__ void gather_complex(const Team& team, const Steps& steps,
                                               const float* staged,
                                               typename Team::Registers& held) {
  with_resampler(steps, staged, [&](auto sample) {
    if (steps.components == 1) {
#pragma unroll
      for (int i = 0; i < Team::kHeld; ++i) {
        held[i] = sample(team.point(i), 1, 0) * steps.phasors[team.point(i)];
      }
    } else {
#pragma unroll
      for (int i = 0; i < Team::kHeld; ++i) {
        const int m = team.point(i);
        held[i] = Complex{sample(m, 2, 0), sample(m, 2, 1)} * steps.phasors[m];
      }
    }
  });
  team.sync();
}

}  // namespace spectrad::cuda::fused
