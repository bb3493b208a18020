// A group's FFT: each thread transforms its own registers, they transpose, and each does so again.
#pragma once

#include "pipeline/cuda/kernel/group.cuh"

namespace spectrad::cuda {

/// cos(2 pi turns) at compile time, for turns from -1/2 to 1.
constexpr float cosine(double turns) {
  const double x = 6.283185307179586 * (turns > 0.5 ? turns - 1 : turns);
  double term = 1;
  double sum = 1;
  for (int n = 2; n < 40; n += 2) sum += term *= -x * x / (n * (n - 1));
  return static_cast<float>(sum);
}

__forceinline__ Point times_minus_i(Point z) {
  return {z.im, -z.re};
}

/// a + w b
__forceinline__ Point add_product(Point a, Point w, Point b) {
  return {multiply_add(w.re, b.re, multiply_add(-w.im, b.im, a.re)),
          multiply_add(w.re, b.im, multiply_add(w.im, b.re, a.im))};
}

/// (a, b) becomes (a + b, a - b).
__forceinline__ void butterfly(Point& a, Point& b) {
  const Point sum{a.re + b.re, a.im + b.im};
  b = {a.re - b.re, a.im - b.im};
  a = sum;
}

/// (a, b) becomes (a + w b, a - w b), in six instructions: the second is 2a less the first.
__forceinline__ void butterfly(Point& a, Point& b, Point w) {
  const Point sum = add_product(a, w, b);
  b = {multiply_add(2.0F, a.re, -sum.re), multiply_add(2.0F, a.im, -sum.im)};
  a = sum;
}

/// Butterfly kIndex of a radix-2 stage of kSize points. The twiddles are constants in the code.
struct FirstPass {
  template <int kSize, int kIndex>
  __forceinline__ void apply(Point& a, Point& b) const {
    if constexpr (kIndex == 0) {
      butterfly(a, b);
    } else if constexpr (4 * kIndex == kSize) {
      b = times_minus_i(b);
      butterfly(a, b);
    } else {
      constexpr float kCosine = cosine(1.0 * kIndex / kSize);
      constexpr float kSine = cosine(1.0 * kIndex / kSize - 0.25);
      butterfly(a, b, Point{kCosine, -kSine});
    }
  }
};

/// The same, with the twiddles that belong between the passes folded into the butterflies' own.
/// That saves their multiplications, and halves the table: a stage's second half is -i times its
/// first.
struct SecondPass {
  const Point* factors;  ///< This thread's own.

  template <int kSize, int kIndex>
  __forceinline__ void apply(Point& a, Point& b) const {
    constexpr int kQuarter = kSize / 4;
    if constexpr (kSize == 2 || kIndex < kQuarter) {
      butterfly(a, b, factors[kQuarter + kIndex]);
    } else {
      butterfly(a, b, times_minus_i(factors[kIndex]));
    }
  }
};

template <int kSize, int kStride, int kIndex = 0, class Pass>
__forceinline__ void join_halves(Point* halves, const Pass& pass) {
  pass.template apply<kSize, kIndex>(halves[kIndex * kStride],
                                     halves[(kIndex + kSize / 2) * kStride]);
  if constexpr (kIndex + 1 < kSize / 2) join_halves<kSize, kStride, kIndex + 1>(halves, pass);
}

template <int kSize>
struct Roots {
  constexpr Roots() {
    for (int k = 0; k < kSize; ++k) {
      cosines[k] = cosine(1.0 * k / kSize);
      sines[k] = cosine(1.0 * k / kSize - 0.25);
    }
  }

  float cosines[kSize]{};
  float sines[kSize]{};
};

/// A DFT of odd size by its definition. Points j and -j share their products, and so do bins k and
/// -k, which leaves a quarter of the work.
template <int kSize, int kStride>
__forceinline__ void odd_dft(const Point* in, Point* out) {
  constexpr Roots<kSize> kRoots{};
  Point sums[kSize / 2 + 1];
  Point differences[kSize / 2 + 1];
  out[0] = in[0];
#pragma unroll
  for (int j = 1; j <= kSize / 2; ++j) {
    sums[j] = in[j * kStride];
    differences[j] = in[(kSize - j) * kStride];
    butterfly(sums[j], differences[j]);
    out[0] = {out[0].re + sums[j].re, out[0].im + sums[j].im};
  }
#pragma unroll
  for (int k = 1; k <= kSize / 2; ++k) {
    Point even = in[0];
    Point odd{differences[1].re * kRoots.sines[k], differences[1].im * kRoots.sines[k]};
#pragma unroll
    for (int j = 1; j <= kSize / 2; ++j) {
      const Real c = kRoots.cosines[j * k % kSize];
      const Real s = kRoots.sines[j * k % kSize];
      even = {multiply_add(c, sums[j].re, even.re), multiply_add(c, sums[j].im, even.im)};
      if (j == 1) continue;
      odd = {multiply_add(s, differences[j].re, odd.re),
             multiply_add(s, differences[j].im, odd.im)};
    }
    out[k] = even;
    out[kSize - k] = times_minus_i(odd);
    butterfly(out[k], out[kSize - k]);
  }
}

/// Decimation in time while the size is even. Every index is a constant, so both arrays stay in
/// registers. Only the first pass has an odd factor, and its output has no gaps.
template <int kSize, int kInStride, int kOutStride, class Pass>
__forceinline__ void register_fft(const Point* in, Point* out, const Pass& pass) {
  if constexpr (kSize == 1) {
    *out = *in;
  } else if constexpr (kSize % 2 == 1) {
    odd_dft<kSize, kInStride>(in, out);
  } else {
    register_fft<kSize / 2, 2 * kInStride, kOutStride>(in, out, pass);
    register_fft<kSize / 2, 2 * kInStride, kOutStride>(in + kInStride, out + kSize / 2 * kOutStride,
                                                       pass);
    join_halves<kSize, kOutStride>(out, pass);
  }
}

// The second pass is kRows FFTs of kSecondSize. The threads take one row each, in as many rounds as
// that needs, and row r gives bins r, r + kRows, r + 2 kRows and so on.
constexpr int kRows = kPoints / kSecondSize;
constexpr int kRounds = (kRows + kThreads - 1) / kThreads;
constexpr int kSlots = kRounds * kSecondSize;  // A thread's bins.
/// Where a row of the transpose is twice what a thread can hold, two threads share it. Each folds
/// it in half, the one for its even bins and the other for its odd ones.
constexpr bool kFolds = kThreads > kSecondSize;
constexpr int kRowFactors = kSecondSize / 2 + (kFolds ? 1 : 0);

/// A thread that the last round leaves over reads the last row too, and its bins are not used.
__forceinline__ int row_of(const Group& group, int round) {
  return group.has(round, kRows) ? group.item(round) : kRows - 1;
}

__forceinline__ int pass_twiddle_offset(int i) {
  return i % kRowFactors * kRows + i / kRowFactors * kThreads;
}

using PassTwiddles =
    Table<Factor, (kKeepsTwiddles ? kRounds * kRowFactors : 0), pass_twiddle_offset>;

/// Slot m kRounds + r of `bins` gets the m-th bin of the thread's row in round r.
__forceinline__ void fft(const Group& group, const PassTwiddles& twiddles,
                         const Point (&points)[kHeld], Point (&bins)[kSlots]) {
  Point column[kHeld];
  register_fft<kHeld, 1, 1>(points, column, FirstPass{});
#pragma unroll
  for (int row = kSecondSize; row < kHeld; ++row) pin(column[row]);

  // The tile holds one round at a time, which lets more groups share a multiprocessor. Its padding
  // keeps columns out of each other's banks, and rows aligned for 16-byte loads.
  constexpr int kPitch = kThreads + 2;
#pragma unroll
  for (int round = 0; round < kRounds; ++round) {
    if (round > 0 || kRoute == Route::staged || kAccess == Access::copied) group.sync();
#pragma unroll
    for (int row = 0; row < kSecondSize; ++row) {
      if (round * kSecondSize + row >= kHeld) continue;
      group.tile[row * kPitch + group.thread] = column[round * kSecondSize + row];
    }
    group.sync();

    Point factors[kRowFactors];
#pragma unroll
    for (int i = 0; i < kRowFactors; ++i) factors[i] = twiddles[round * kRowFactors + i];
    const unsigned row = row_of(group, round) - round * kThreads;
    const auto* const pairs =
        reinterpret_cast<const Pack<Point, 2>*>(group.tile + (kFolds ? row % kHeld : row) * kPitch);
    Point values[kSecondSize];
#pragma unroll
    for (int i = 0; i < kSecondSize / 2; ++i) {
      Pack<Point, 2> pair = pairs[i];
      if constexpr (kFolds) {
        const Pack<Point, 2> far = pairs[i + kSecondSize / 2];
        pair.at[0] = add_product(pair.at[0], factors[kSecondSize / 2], far.at[0]);
        pair.at[1] = add_product(pair.at[1], factors[kSecondSize / 2], far.at[1]);
      }
      values[2 * i] = pair.at[0];
      values[2 * i + 1] = pair.at[1];
    }
    register_fft<kSecondSize, 1, kRounds>(values, bins + round, SecondPass{factors});
  }
}

}  // namespace spectrad::cuda
