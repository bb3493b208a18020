// One line's values, decoded, less their background and through the user's sample().
#pragma once

#include "pipeline/cuda/kernel/own_code.cuh"
#include "pipeline/cuda/kernel/samples.cuh"

namespace spectrad::cuda {

using LinePiece = Piece<kAccess, kRun>;
using Values = Pack<float, kRun>;
using LineMeans = Pack<LineMean, kComponents>;

__forceinline__ float sample_scale(const Arguments& arguments) {
  return kHalfPrecision ? arguments.sample_scale : 1;
}

/// The values of a line's piece `first` + `offset`, ready for resampling.
__forceinline__ Values prepare(const Arguments& arguments, Where where, const LineMeans& means,
                               const LinePiece& piece, int first, int offset) {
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
      apply_own_sample(values.at + i, position_of(arguments, where, sample));
    }
  }
  return values;
}

/// What the kernel line_means() has found, for a group that does not hold its whole line.
__forceinline__ LineMeans stored_means(const Arguments& arguments, Where where) {
  if constexpr (!kSubtractsLineMean) return {};
  return reinterpret_cast<const LineMeans*>(arguments.line_means)[where.row()];
}

/// A thread's pieces of one line. Each byte of the input is read once.
class HeldLine {
 public:
  /// Starts the loads. The group must sync before it uses a copied line.
  __forceinline__ void fetch(const Arguments& arguments, const Group& group, Where where,
                             int which) {
    const Line line = Line::of(arguments, where);
    if constexpr (kAccess == Access::copied) {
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
      for (int turn = 0; turn < kTurns; ++turn) pieces_[turn] = read(group, line, turn);
    }
  }

  /// What is summed is the difference from the first sample, which keeps a float sum nearly exact.
  __forceinline__ LineMeans means(const Arguments& arguments, const Group& group,
                                  Where where) const {
    if constexpr (!kSubtractsLineMean || !kFused) return stored_means(arguments, where);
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
                                const LineMeans& means, int turn) const {
    if (!has(group, turn)) return {};
    return prepare(arguments, where, means, piece(group, turn), group.item(0), turn * kThreads);
  }

  /// Whether the line reaches value `i` of this thread's piece at that turn.
  __forceinline__ static bool has(const Group& group, int turn, int i = 0) {
    return group.has(turn, (kValues - i + kRun - 1) / kRun);
  }

 private:
  __forceinline__ static LinePiece read(const Group& group, Line line, int turn) {
    if (!has(group, turn)) return {};
    const int before = turn * kThreads * kRun;
    return LinePiece::read<kStep == 1>(line.after(before), group.item(0), kValues - before);
  }

  __forceinline__ LinePiece piece(const Group& group, int turn) const {
    return kAccess == Access::copied ? read(group, copy_, turn) : LinePiece{pieces_[turn]};
  }

  LinePiece pieces_[kTurns];
  Line copy_;
};

}  // namespace spectrad::cuda
