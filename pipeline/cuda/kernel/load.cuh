// All that comes before the FFT: each thread gets its points, resampled and windowed. A real line's
// FFT has half its length, so there a point is two neighbouring samples.
#pragma once

#include "pipeline/cuda/kernel/line.cuh"

namespace spectrad::cuda {

/// Whether a point is one real sample, which fills only its real part.
constexpr bool kOnePart = kComplex && kComponents == 1;

/// Where a point's samples lie in the staged line, as one word each. In single precision that is a
/// fixed-point number. In half precision it is an offset in bytes under a 16-bit fraction.
class PackedPositions {
 public:
  /// The first ones are fetched at once, so that they arrive while the line does.
  __forceinline__ void fetch(const Arguments& arguments, const Group& group) {
    table_ = reinterpret_cast<const Words*>(arguments.positions) + group.thread;
#pragma unroll
    for (int i = 0; i < kEarlyPositions; ++i) early_[i] = __ldg(table_ + i * kThreads);
  }

  /// Part 1 of a point is an I/Q sample's Q, or a real line's odd sample.
  template <class Staged>
  __forceinline__ Real interpolate_in(const Staged* staged, int turn, int part) const {
    unsigned words[2];
    to_words(turn < kEarlyPositions ? Words{early_[turn]} : __ldg(table_ + turn * kThreads), words);
    const unsigned word = words[kComplex ? 0 : part];
    const Staged* const before =
        kHalfPrecision ? reinterpret_cast<const Staged*>(
                             reinterpret_cast<const std::byte*>(staged) + (word & 0xffff))
                       : staged + (word >> kFractionBits);
    return interpolate<kInterpolation>(fraction(word, Real{}), [&](int tap) {
      return Staged{before[tap]}.at[part % kComponents];
    });
  }

 private:
  using Words = std::conditional_t<kComplex, unsigned, uint2>;

  /// The fraction goes under the exponent at which its last bit is the mantissa's last.
  __forceinline__ static float fraction(unsigned word, float /*precision*/) {
    constexpr int kWholeBits = 23 - kFractionBits;
    const unsigned bits = (word & ((1U << kFractionBits) - 1)) | (127U + kWholeBits) << 23;
    return __uint_as_float(bits) - (1 << kWholeBits);
  }

  __forceinline__ static Halves fraction(unsigned word, Halves /*precision*/) {
    return spread(word, 1);
  }

  const Words* table_;
  Words early_[kEarlyPositions + 1];
};

__forceinline__ int weight_offset(int turn) {
  return turn * kThreads;
}

using WeightEntry = std::conditional_t<kRealWeights, float, Factor>;
/// With taps, these are the weights of a segment's last part. Those of the older parts follow.
using Weights = Table<WeightEntry, kKeptWeights, weight_offset>;

/// Takes the group's next lines to its registers.
class Loader {
 public:
  /// Starts the loads, whose results stay in registers until load() is called.
  __forceinline__ void fetch(const Arguments& arguments, const Group& group, const Share& share,
                             int line) {
    if constexpr (kRoute == Route::staged) positions_.fetch(arguments, group);
#pragma unroll
    for (int which = 0; which < kLines && kRoute != Route::taps; ++which) {
      lines_[which].fetch(arguments, group, share.at(line, which), which);
    }
  }

  __forceinline__ void load(const Arguments& arguments, const Group& group, const Share& share,
                            int line, const Weights& weights, Point (&points)[kHeld]) const {
    if constexpr (kAccess == Access::copied) group.sync();
    if constexpr (kRoute == Route::taps) {
      interpolate_input(arguments, group, share.at(line, 0), points);
    } else if constexpr (kRoute == Route::staged) {
      stage(arguments, group, share, line);
      interpolate_staged(group, points);
    } else {
      for_each_piece(arguments, group, share, line, [&](int turn, Pack<Real, kRun> values) {
        points[turn] = {values.at[0], values.at[kRun - 1]};
      });
    }
#pragma unroll
    for (int turn = 0; turn < kHeld; ++turn) {
      points[turn] = is_padding(turn) ? Point{0.0F, 0.0F} : weigh(points[turn], weights[turn]);
    }
    // Only the last part is fetched ahead. Earlier segments have brought the others into the cache.
#pragma unroll 1
    for (int age = 1; age < kTaps; ++age)
      add_part(arguments, group, share.at(line, 0), age, points);
  }

 private:
  using Staged = Pack<Real, kComponents>;

  __forceinline__ static bool is_padding(int turn) {
    return kFused && turn * kThreads * (kComplex ? 1 : 2) >= kResampled;
  }

  template <class Action>
  __forceinline__ void for_each_piece(const Arguments& arguments, const Group& group,
                                      const Share& share, int line, Action action) const {
    LineMeans means[kLines];
#pragma unroll
    for (int which = 0; which < kLines; ++which) {
      means[which] = lines_[which].means(arguments, group, share.at(line, which));
    }
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      Values of_line[kLines];
#pragma unroll
      for (int which = 0; which < kLines; ++which) {
        of_line[which] =
            lines_[which].values(arguments, group, share.at(line, which), means[which], turn);
      }
      Pack<Real, kRun> values;
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        values.at[i] = Precision::join([&](int which) { return of_line[which].at[i]; });
      }
      action(turn, values);
    }
  }

  __forceinline__ static void add_part(const Arguments& arguments, const Group& group, Where where,
                                       int age, Point (&points)[kHeld]) {
    constexpr int kEntries =
        (kPoints + kThreads * kHeld - 1) / (kThreads * kHeld) * kThreads * kHeld;
    const std::byte* const entries = arguments.weights + sizeof(WeightEntry) * kEntries * age;
    const Table<WeightEntry, 0, weight_offset> weights(entries, group);
    HeldLine part;
    part.fetch(arguments, group, where, 0, age);
    const LineMeans means = stored_means(arguments, where);
#pragma unroll
    for (int turn = 0; turn < kHeld; ++turn) {
      if (is_padding(turn)) continue;
      const Values values = part.values(arguments, group, where, means, turn, age);
      const Point term = weigh({values.at[0], values.at[kRun - 1]}, weights[turn]);
      points[turn] = {points[turn].re + term.re, points[turn].im + term.im};
    }
  }

  /// The line's first sample is repeated once before it and its last twice after it.
  __forceinline__ void stage(const Arguments& arguments, const Group& group, const Share& share,
                             int line) const {
    Real* const staged = group.tile_of<Real>() + kMargin;
    constexpr int kLast = kValues / kRun - 1;
    for_each_piece(arguments, group, share, line, [&](int turn, Pack<Real, kRun> values) {
      if (!HeldLine::has(group, turn)) return;
      *group.address(reinterpret_cast<Pack<Real, kRun>*>(staged), turn) = values;
#pragma unroll
      for (int part = 0; part < kComponents; ++part) {
        if (turn == 0 && group.thread == 0) staged[part - kComponents] = values.at[part];
        if (turn != kLast / kThreads || group.thread != kLast % kThreads) continue;
        staged[kValues + part] = values.at[kRun - kComponents + part];
        staged[kValues + kComponents + part] = values.at[kRun - kComponents + part];
      }
    });
    group.sync();
  }

  __forceinline__ void interpolate_staged(const Group& group, Point (&points)[kHeld]) const {
    const auto* const staged = reinterpret_cast<const Staged*>(group.tile_of<Real>() + kMargin);
#pragma unroll
    for (int turn = 0; turn < kHeld; ++turn) {
      if (is_padding(turn)) continue;
      points[turn].re = positions_.interpolate_in(staged, turn, 0);
      if constexpr (!kOnePart) points[turn].im = positions_.interpolate_in(staged, turn, 1);
    }
  }

  __forceinline__ static void interpolate_input(const Arguments& arguments, const Group& group,
                                                Where where, Point (&points)[kHeld]) {
    const Line line = Line::of(arguments, where);
    const LineMeans means = stored_means(arguments, where);
    const auto part_of = [&](int turn, int part) {
      using OfPoint = Pack<Position, kComplex ? 1 : 2>;
      const auto* const positions = reinterpret_cast<const OfPoint*>(arguments.positions);
      const Position at = group.address(positions, turn)->at[kComplex ? 0 : part];
      return interpolate_at<kInterpolation>(at, [&](int tap) {
        const int sample = min(max(tap, 0), kSamples - 1);
        const LinePiece piece = LinePiece::read(line, sample);
        return prepare(arguments, where, means, piece, sample, 0).at[part % kComponents];
      });
    };
    // This rare route is not worth unrolling, so its points pass through local memory.
    Point found[kHeld];
#pragma unroll(kFused ? 2 : kHeld)
    for (int turn = 0; turn < kHeld; ++turn) {
      found[turn] = {part_of(turn, 0), kOnePart ? 0 : part_of(turn, 1)};
    }
#pragma unroll
    for (int turn = 0; turn < kHeld; ++turn) points[turn] = found[turn];
  }

  /// A weight is the window at a real line's two samples, or a phasor, or the window alone.
  template <class Weight>
  __forceinline__ static Point weigh(Point point, Weight weight) {
    if constexpr (std::is_same_v<Weight, float>) {
      return {point.re * weight, kOnePart ? Real{0.0F} : point.im * weight};
    } else if constexpr (!kComplex) {
      return {point.re * weight.re, point.im * weight.im};
    } else if constexpr (kOnePart) {
      return {point.re * weight.re, point.re * weight.im};
    } else {
      return {multiply_add(point.re, weight.re, -(point.im * weight.im)),
              multiply_add(point.re, weight.im, point.im * weight.re)};
    }
  }

  HeldLine lines_[kLines];
  PackedPositions positions_;
};

}  // namespace spectrad::cuda
