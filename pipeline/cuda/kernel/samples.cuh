// From the bytes of any format and layout to floats. An I/Q sample is two values.
#pragma once

#include "pipeline/cuda/kernel/group.cuh"

namespace spectrad::cuda {

constexpr int kValues = kSamples * kComponents;  // Of one channel's line.
constexpr int kSampleBits = kBits * kComponents;

template <int kBytes>
using Vector = std::conditional_t<
    kBytes >= 8, std::conditional_t<kBytes == 16, uint4, uint2>,
    std::conditional_t<kBytes == 4, unsigned,
                       std::conditional_t<kBytes == 2, unsigned short, unsigned char>>>;

__forceinline__ void to_words(unsigned vector, unsigned* words) {
  words[0] = vector;
}

__forceinline__ void to_words(uint2 vector, unsigned* words) {
  words[0] = vector.x;
  words[1] = vector.y;
}

__forceinline__ void to_words(uint4 vector, unsigned* words) {
  to_words(uint2{vector.x, vector.y}, words);
  to_words(uint2{vector.z, vector.w}, words + 2);
}

__forceinline__ unsigned in_host_order(unsigned word) {
  return kBigEndian ? __byte_perm(word, 0, 0x0123) : word;
}

/// Code `slot` of a word of 8-bit or 16-bit codes, times `scale`, a power of two. The code is made
/// unsigned and put into the low half of a large float, which is then subtracted again. That is
/// exact, and unlike the conversion instruction it does not queue behind loads and stores.
template <int kWidth>
__forceinline__ float decode_narrow(unsigned word, int slot, float scale) {
  const auto in_every_code = [](unsigned bits) {
    if (kBigEndian) bits = (bits & 255) << 8 | bits >> 8;
    return bits * (kWidth == 8 ? 0x01010101U : 0x00010001U);
  };
  constexpr int kUsed = kCodeBits < kWidth ? kCodeBits : kWidth;
  constexpr unsigned kMiddle = 1U << (kUsed - 1);
  constexpr int kLowest = kShift % kWidth;
  if (kSigned) word ^= in_every_code(kMiddle << kLowest);
  word &= in_every_code((2 * kMiddle - 1) << kLowest);

  // An 8-bit code takes the upper byte of that half, which leaves room for a centre like 127.5.
  const int upper = kWidth == 8 ? slot : 2 * slot + (kBigEndian ? 0 : 1);
  const int lower = kWidth == 8 ? 4 : upper ^ 1;  // Bytes 4 to 7 are the large float's.
  const float large = scale * (1 << (7 + kWidth - kLowest));
  const unsigned sum = __byte_perm(word, __float_as_uint(large), 0x7600 | upper << 4 | lower);
  const float zero = kSigned || kCentred ? kMiddle - (kCentred && kWidth == 8 ? 0.5F : 0) : 0;
  const float value = __uint_as_float(sum) - (large + scale * zero);
  return kCentred && kWidth == 16 ? value + 0.5F * scale : value;
}

/// A code of 32 or 64 bits.
__forceinline__ float decode_wide(const unsigned* words) {
  if (kBits == 64) {
    const unsigned high = in_host_order(words[kBigEndian ? 0 : 1]);
    const unsigned low = in_host_order(words[kBigEndian ? 1 : 0]);
    return static_cast<float>(__hiloint2double(high, low));
  }
  const unsigned word = in_host_order(words[0]);
  if (kFloat) return __uint_as_float(word);
  constexpr int kUnused = kFloat ? 0 : 32 - kCodeBits;
  const unsigned at_top = word << (kFloat ? 0 : kUnused - kShift);
  if (kSigned) return static_cast<float>(static_cast<int>(at_top) >> kUnused);
  if (kCentred) return static_cast<float>(static_cast<int>(at_top ^ 1U << 31) >> kUnused) + 0.5F;
  return static_cast<float>(at_top >> kUnused);
}

/// Where one channel's kept samples lie.
struct Line {
  const std::byte* bytes;
  unsigned start;  ///< Its first, among all the samples that are stored from `bytes` on.

  __forceinline__ static Line of(const Arguments& arguments, Where where) {
    return {arguments.input.row(where.line), 1U * kStart + 1U * kChannelStep * where.channel};
  }

  /// Leaves out a multiple of 8 kept values, which is whole bytes and whole groups in any format.
  /// Unlike an index, a constant here becomes part of the load instruction.
  __forceinline__ Line after(int values) const {
    return {bytes + std::size_t{1} * (values / 8) * kStep * kBits, start};
  }

  /// Which of all the stored values is kept value `index`. In a group, all I come before all Q.
  __forceinline__ unsigned stored(unsigned index) const {
    const unsigned sample = start + index / kComponents * kStep;
    if (kComponents == 1) return sample;
    return sample / kGroup * kGroup + sample + index % 2 * kGroup;
  }

  /// The bits of kept value `index`, from bit 0 of `words` on.
  __forceinline__ void pick(unsigned index, unsigned* words) const {
    if constexpr (kBits % 8 == 0) {
      constexpr int kWordBytes = kBits < 32 ? kBits / 8 : 4;
      constexpr int kUnit = kAlignment < kWordBytes ? kAlignment : kWordBytes;
      const auto* units =
          reinterpret_cast<const Vector<kUnit>*>(bytes + stored(index) * (kBits / 8));
#pragma unroll
      for (int byte = 0; byte < kBits / 8; byte += kUnit) {
        if (byte % 4 == 0) words[byte / 4] = 0;
        words[byte / 4] |= unsigned{*units++} << byte % 4 * 8;
      }
    } else {
      const unsigned bit = stored(index) * kBits;
      const auto* const pair = reinterpret_cast<const unsigned char*>(bytes) + bit / 8;
      // Two such codes share their middle byte, which has the low four bits of each.
      words[0] = kSharesLowBits && bit % 8 == 0 ? pair[0] << 4 | (pair[1] & 15)
                                                : (pair[0] | pair[1] << 8) >> bit % 8;
    }
  }
};

/// `kCount` neighbouring values of a line, as they are stored. Reading is apart from decoding, so
/// that many loads can be in flight.
template <Access kHow, int kCount>
struct Piece {
  static constexpr bool kDense = kHow == Access::vectors;
  static constexpr int kBitsApart = kDense || kBits == 64 ? kBits : 32;

  /// Reads the `index`-th piece, but no value from `end` on. With `kOnce`, it tells the cache not
  /// to keep the bytes, which leaves the tables there.
  template <bool kOnce = false>
  __forceinline__ static Piece read(Line line, unsigned index, unsigned end = kValues) {
    Piece piece{};
    if constexpr (kDense) {
      const unsigned sample = line.start + index * (kCount / kComponents) * kStep;
      const auto* const vector = reinterpret_cast<const Vector<kCount * kBits / 8>*>(
          line.bytes + std::size_t{sample} * (kSampleBits / 8));
      to_words(kOnce ? __ldcs(vector) : Vector<kCount * kBits / 8>{*vector}, piece.words);
    } else {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if (kValues % kCount != 0 && index * kCount + i >= end) continue;
        line.pick(index * kCount + i, piece.words + i * kBitsApart / 32);
      }
    }
    return piece;
  }

  __forceinline__ float value(int i, float scale = 1) const {
    const int bit = (kSwapsIq ? i ^ 1 : i) * kBitsApart;
    if constexpr (kBits > 16) {
      return decode_wide(words + bit / 32);
    } else {
      return decode_narrow < kBits == 8 ? 8 : 16 > (words[bit / 32], bit % 32 / kBits, scale);
    }
  }

  unsigned words[(kCount * kBitsApart + 31) / 32];
};

}  // namespace spectrad::cuda
