// A group's FFT: each thread transforms its own registers, they transpose, and each does so again.
#pragma once

#include <utility>

#include "pipeline/cuda/fused/line_group.cuh"

namespace spectrad::cuda::fused {

/// cos(2 pi turns) at compile time, for up to half a turn either way.
__host__ __device__ constexpr float cosine(double turns) {
  const double x = 6.283185307179586 * turns;
  double term = 1;
  double sum = 1;
  for (int n = 2; n < 40; n += 2) sum += term *= -x * x / (n * (n - 1));
  return static_cast<float>(sum);
}

__device__ __forceinline__ Complex times_minus_i(Complex z) {
  return {z.im, -z.re};
}

/// (a, b) becomes (a + b, a - b).
__device__ __forceinline__ void butterfly(Complex& a, Complex& b) {
  const Complex sum{a.re + b.re, a.im + b.im};
  b = {a.re - b.re, a.im - b.im};
  a = sum;
}

/// (a, b) becomes (a + w b, a - w b), in six instructions: the second is 2a less the first.
__device__ __forceinline__ void butterfly(Complex& a, Complex& b, Complex w) {
  const Complex sum{fmaf(w.re, b.re, fmaf(-w.im, b.im, a.re)),
                    fmaf(w.re, b.im, fmaf(w.im, b.re, a.im))};
  b = {fmaf(2, a.re, -sum.re), fmaf(2, a.im, -sum.im)};
  a = sum;
}

/// Butterfly kIndex of a radix-2 stage of kSize points. The twiddles are constants in the code.
struct FirstPass {
  template <int kSize, int kIndex>
  __device__ __forceinline__ void apply(Complex& a, Complex& b) const {
    if constexpr (kIndex == 0) {
      butterfly(a, b);
    } else if constexpr (4 * kIndex == kSize) {
      b = times_minus_i(b);
      butterfly(a, b);
    } else {
      constexpr float kCosine = cosine(1.0 * kIndex / kSize);
      constexpr float kSine = cosine(1.0 * kIndex / kSize - 0.25);
      butterfly(a, b, {kCosine, -kSine});
    }
  }
};

/// The same, with the twiddles that belong between the passes folded into the butterflies' own.
/// That saves their multiplications, and halves the table: a stage's second half is -i times its
/// first.
template <int kPoints>
struct SecondPass {
  Complex twiddles[kPoints / 2];

  template <int kSize, int kIndex>
  __device__ __forceinline__ void apply(Complex& a, Complex& b) const {
    constexpr int kQuarter = kSize / 4;
    if constexpr (kSize == 2 || kIndex < kQuarter) {
      butterfly(a, b, twiddles[kQuarter + kIndex]);
    } else {
      butterfly(a, b, times_minus_i(twiddles[kIndex]));
    }
  }
};

template <int kSize, int kStride, class Pass, int... kIndex>
__device__ __forceinline__ void combine(Complex* halves, const Pass& pass,
                                        std::integer_sequence<int, kIndex...>) {
  (pass.template apply<kSize, kIndex>(halves[kIndex * kStride],
                                      halves[(kIndex + kSize / 2) * kStride]),
   ...);
}

/// Decimation in time. Every index is a constant, so both arrays stay in registers.
template <int kSize, int kInStride, int kOutStride, class Pass>
__device__ __forceinline__ void register_fft(const Complex* in, Complex* out, const Pass& pass) {
  if constexpr (kSize == 1) {
    *out = *in;
  } else {
    register_fft<kSize / 2, 2 * kInStride, kOutStride>(in, out, pass);
    register_fft<kSize / 2, 2 * kInStride, kOutStride>(in + kInStride, out + kSize / 2 * kOutStride,
                                                       pass);
    combine<kSize, kOutStride>(out, pass, std::make_integer_sequence<int, kSize / 2>{});
  }
}

/// Turns the points that the group holds into the bins of the same numbers.
template <class Group>
__device__ __forceinline__ void fft(const Group& group, const Complex* twiddles,
                                    typename Group::Registers& held) {
  Complex column[Group::kHeld];
  register_fft<Group::kHeld, 1, 1>(held, column, FirstPass{});

  // One square at a time, which halves the tile and so lets more groups share a multiprocessor.
  constexpr int kSquares = Group::kHeld / Group::kThreads;
#pragma unroll
  for (int square = 0; square < kSquares; ++square) {
#pragma unroll
    for (int row = 0; row < Group::kThreads; ++row) {
      group.tile->at[row * Group::kPitch + group.thread] = column[square * Group::kThreads + row];
    }
    group.sync();

    const auto* const pairs =
        reinterpret_cast<const Pack<Complex, 2>*>(&group.tile->at[group.thread * Group::kPitch]);
    SecondPass<Group::kThreads> pass;
    Complex values[Group::kThreads];
#pragma unroll
    for (int i = 0; i < Group::kThreads / 2; ++i) {
      const Pack<Complex, 2> pair = pairs[i];
      values[2 * i] = pair.at[0];
      values[2 * i + 1] = pair.at[1];
      pass.twiddles[i] = twiddles[i * Group::kHeld + group.point(square)];
    }
    group.sync();
    register_fft<Group::kThreads, 1, kSquares>(values, held + square, pass);
  }
}

}  // namespace spectrad::cuda::fused
