// Turns codes of 8 or 16 bits into floats, whatever their sign, byte order and shift. It takes
// under three instructions a code, and unlike the conversion instruction those do not queue behind
// loads and stores.
#pragma once

#include <cmath>
#include <cstring>

#include "pipeline/samples.hpp"

namespace spectrad::cuda {

/// A code is made unsigned, put into the low half of a large float, and that float is subtracted
/// again. All of it is exact.
struct CodeDecoder {
  int bits;               ///< 8 or 16; or 0 for a format that this cannot decode.
  unsigned signs;         ///< The sign bits of a word's codes.
  unsigned kept;          ///< The bits that the shift keeps.
  unsigned large;         ///< The large float's bits.
  unsigned selectors[4];  ///< For each code of a word, the bytes that make up its float.
  float zero;             ///< The float that the code for zero makes.

  /// `format` is a common one. The values come out multiplied by `scale`, a power of two.
  static CodeDecoder of(SampleFormat format, int shift, float scale = 1) {
    const FormatTraits traits = traits_of(format);
    CodeDecoder decoder{};
    if (traits.bits != 8 && traits.bits != 16) return decoder;
    const unsigned highest = (1U << traits.bits) - 1;
    const unsigned sign = traits.number == FormatTraits::kSigned ? highest / 2 + 1 : 0;
    const auto in_every_code = [&](unsigned pattern) {
      if (traits.big_endian) pattern = (pattern & 255) << 8 | pattern >> 8;
      return pattern * (~0U / highest);
    };
    decoder.bits = traits.bits;
    decoder.signs = in_every_code(sign);
    decoder.kept = in_every_code(highest >> shift << shift);

    // An 8-bit code takes the upper byte of that half, which leaves room for a centre like 127.5.
    const float large = std::ldexp(scale, 7 + traits.bits - shift);
    std::memcpy(&decoder.large, &large, sizeof large);
    const unsigned twice_centre =
        traits.number == FormatTraits::kCentred ? highest >> shift : 2 * (sign >> shift);
    decoder.zero = large + scale * static_cast<float>(twice_centre) / 2;
    for (int i = 0; i < 32 / traits.bits; ++i) {
      const int upper = traits.bits == 8 ? i : 2 * i + (traits.big_endian ? 0 : 1);
      const int lower = traits.bits == 8 ? 4 : upper ^ 1;  // Bytes 4 to 7 are the large float's.
      decoder.selectors[i] = 0x7600 | upper << 4 | lower;
    }
    return decoder;
  }

  /// What of() gives for u16le with no shift, as constants that the compiler can fold.
  __device__ __forceinline__ static CodeDecoder of_bare_u16le() {
    return {16, 0, ~0U, 0x4b000000, {0x7610, 0x7632}, 0x1p23F};
  }

  /// The low 16 bits are code `index` of a word, made unsigned but not shifted. The high 16 bits
  /// are those of `above`.
  __device__ __forceinline__ unsigned unsigned_code(unsigned word, int index,
                                                    unsigned above = 0) const {
    return __byte_perm((word ^ signs) & kept, above, selectors[index]);
  }

  /// Code `index` of a word.
  __device__ __forceinline__ float operator()(unsigned word, int index) const {
    return __uint_as_float(unsigned_code(word, index, large)) - zero;
  }

  /// Code `index` of two words of 16-bit codes.
  __device__ __forceinline__ float operator()(uint2 words, int index) const {
    return (*this)(index < 2 ? words.x : words.y, index % 2);
  }
};

}  // namespace spectrad::cuda
