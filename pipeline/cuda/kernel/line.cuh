// One line's values, decoded, less their background and through the user's sample().
#pragma once

#include "pipeline/cuda/kernel/own_code.cuh"
#include "pipeline/cuda/kernel/segments.cuh"

namespace spectrad::cuda {

using LinePiece = Piece<kAccess, kRun>;
using Values = Pack<float, kRun>;
using LineMeans = Pack<LineMean, kComponents>;

__forceinline__ float sample_scale(const Arguments& arguments) {
  return kHalfPrecision ? arguments.sample_scale : 1;
}

/// The values of a line's piece `first` + `offset`, ready for resampling. In a segment, the part of
/// that `age` is the line.
__forceinline__ Values prepare(const Arguments& arguments, Where where, const LineMeans& means,
                               const LinePiece& piece, int first, int offset, int age = 0) {
  const float scale = sample_scale(arguments);
  unsigned background[kRun];
  if constexpr (kSubtractsCurve) {
    const float* const curve = arguments.background + std::size_t{kBackgroundPitch} * where.channel;
    to_words(__ldg(reinterpret_cast<const Vector<4 * kRun>*>(curve) + first + offset), background);
  }
  Values values;
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
    float& value = values.at[i];
    const LineMean& mean = means.at[i % kComponents];
    value = piece.value(i, scale);
    if constexpr (kSubtractsCurve) value = fmaf(-scale, __uint_as_float(background[i]), value);
    if constexpr (kSubtractsLineMean) value = value - mean.first_value - mean.rest;
  }
#pragma unroll
  for (int i = 0; i < kRun; i += kComponents) {
    const int sample = ((first + offset) * kRun + i) / kComponents;
    if (kValues % kRun != 0 && sample >= kSamples) {
      values.at[i] = 0;
    } else {
      apply_own_sample(values.at + i,
                       position_of(arguments, where, (kTaps - 1 - age) * kSamples + sample));
    }
  }
  return values;
}

/// What the kernel line_means() has found, for a group that does not hold its whole line.
__forceinline__ LineMeans stored_means(const Arguments& arguments, Where where) {
  if constexpr (!kSubtractsLineMean) return {};
  return reinterpret_cast<const LineMeans*>(arguments.line_means)[where.row()];
}

/// A thread's pieces of one line, or of one part of a segment.
class HeldLine {
 public:
  /// Starts the loads. The group must sync before it uses a copied line.
  __forceinline__ void fetch(const Arguments& arguments, const Group& group, Where where, int which,
                             int age = 0) {
    const Part part(arguments, where, age);
    if constexpr (kAccess == Access::copied) {
      const Line line = part.line_with(0);
      using Unit = Vector<kAlignment>;
      std::byte* const copy = group.tile_of<std::byte>() + kCopyAt + which * kCopyBytes;
      const auto* const units =
          reinterpret_cast<const Unit*>(line.bytes + std::size_t{line.start} * kSampleBits / 8);
#pragma unroll
      for (int turn = 0; turn * kThreads < kCopyBytes / kAlignment; ++turn) {
        if (!group.has(turn, kCopyBytes / kAlignment)) continue;
        *group.address(reinterpret_cast<Unit*>(copy), turn) = __ldcs(group.address(units, turn));
      }
      copy_ = {copy, 0};
    } else {
#pragma unroll
      for (int turn = 0; turn < kTurns; ++turn) pieces_[turn] = read(group, part, turn);
    }
  }

  /// What is summed is the difference from the first sample, which keeps a float sum nearly exact.
  __forceinline__ LineMeans means(const Arguments& arguments, const Group& group,
                                  Where where) const {
    if constexpr (!kSubtractsLineMean || !kFused || kTaps > 1)
      return stored_means(arguments, where);
    const float scale = sample_scale(arguments);
    LineMeans means;
#pragma unroll
    for (int part = 0; part < kComponents; ++part) {
      const float first = group.sum(group.thread == 0 ? piece(group, 0).value(part, scale) : 0);
      float sum = 0;
#pragma unroll
      for (int turn = 0; turn < kTurns; ++turn) {
#pragma unroll
        for (int i = part; i < kRun; i += kComponents) {
          if (has(group, turn, i)) sum += piece(group, turn).value(i, scale) - first;
        }
      }
      means.at[part] = {first, group.sum(sum) * (1.0F / kSamples)};
    }
    return means;
  }

  /// Past the line's end they are 0.
  __forceinline__ Values values(const Arguments& arguments, const Group& group, Where where,
                                const LineMeans& means, int turn, int age = 0) const {
    if (!has(group, turn)) return {};
    return prepare(arguments, where, means, piece(group, turn), group.item(0), turn * kThreads,
                   age);
  }

  /// Whether the line reaches value `i` of this thread's piece at that turn.
  __forceinline__ static bool has(const Group& group, int turn, int i = 0) {
    return group.has(turn, (kValues - i + kRun - 1) / kRun);
  }

 private:
  static constexpr bool kReadsOnce = kStep == 1 && kLead == 0;

  __forceinline__ static LinePiece read(const Group& group, Line line, int turn) {
    if (!has(group, turn)) return {};
    const int before = turn * kThreads * kRun;
    return LinePiece::read<kReadsOnce>(line.after(before), group.item(0), kValues - before);
  }

  __forceinline__ static LinePiece read(const Group& group, const Part& part, int turn) {
    constexpr int kInPiece = kRun / kComponents;
    constexpr int kInTurn = kThreads * kInPiece;
    if constexpr (!kStraddles || (kFused && kGrain % kInTurn == 0)) {
      // The turns of one grain lie in the same line, so they share one address.
      return read(group, part.line_with(turn * kInTurn / kGrain * kGrain), turn);
    } else if constexpr (kGrain % kInPiece == 0) {
      return read(group, part.line_with(group.item(turn) * kInPiece), turn);
    } else {
      LinePiece piece{};
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        const int index = group.item(turn) * kRun + i;
        if (!has(group, turn, i)) continue;
        part.line_with(index / kComponents)
            .pick(index, piece.words + i * LinePiece::kBitsApart / 32);
      }
      return piece;
    }
  }

  __forceinline__ LinePiece piece(const Group& group, int turn) const {
    return kAccess == Access::copied ? read(group, copy_, turn) : LinePiece{pieces_[turn]};
  }

  LinePiece pieces_[kTurns];
  Line copy_;
};

}  // namespace spectrad::cuda
