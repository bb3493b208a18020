// The CPU's decoding of the common formats.
#pragma once

#include <cstdint>
#include <type_traits>

#include "common/transport/sample_formats.hpp"

namespace spectrad {

template <SampleFormat kFormat>
using FormatConstant = std::integral_constant<SampleFormat, kFormat>;

/// The CPU engine reads a common format where it lies. The rare ones are unpacked to floats first.
constexpr bool is_common(SampleFormat format) {
  using F = SampleFormat;
  return format == F::u8 || format == F::u16le || format == F::u16be || format == F::i16le ||
         format == F::i16be || format == F::f32le || format == F::mono12p ||
         format == F::mono12packed || format == F::cu8 || format == F::ci16le ||
         format == F::cf32le;
}

/// Each with_..._format() calls `action` with the format as a compile-time constant, so that its
/// loop holds no switch.
template <class Action>
void with_common_real_format(SampleFormat format, Action action) {
  switch (format) {
    case SampleFormat::u8: return action(FormatConstant<SampleFormat::u8>{});
    case SampleFormat::u16le: return action(FormatConstant<SampleFormat::u16le>{});
    case SampleFormat::u16be: return action(FormatConstant<SampleFormat::u16be>{});
    case SampleFormat::i16le: return action(FormatConstant<SampleFormat::i16le>{});
    case SampleFormat::i16be: return action(FormatConstant<SampleFormat::i16be>{});
    case SampleFormat::f32le: return action(FormatConstant<SampleFormat::f32le>{});
    case SampleFormat::mono12p: return action(FormatConstant<SampleFormat::mono12p>{});
    case SampleFormat::mono12packed: return action(FormatConstant<SampleFormat::mono12packed>{});
    default: return;
  }
}

/// An I/Q line is read as what it is in memory: twice as many real values.
template <class Action>
void with_common_format(SampleFormat format, Action action) {
  switch (format) {
    case SampleFormat::cu8: return action(FormatConstant<SampleFormat::cu8>{});
    case SampleFormat::ci16le: format = SampleFormat::i16le; break;
    case SampleFormat::cf32le: format = SampleFormat::f32le; break;
    default: break;
  }
  with_common_real_format(format, action);
}

/// The unit in which a format is read from memory.
template <SampleFormat kFormat>
using Word =
    std::conditional_t<traits_of(kFormat).number == FormatTraits::kFloat, float,
                       std::conditional_t<bits_of(kFormat) == 16, std::uint16_t, std::uint8_t>>;

/// A word that may lie at any address.
template <class Value>
struct __attribute__((packed)) Unaligned {
  Value value;
  operator Value() const { return value; }
};

/// The code at `index` of a line of integers that have under 32 bits.
template <SampleFormat kFormat, class Stored>
int code_at(const Stored* line, int index) {
  constexpr FormatTraits kTraits = traits_of(kFormat);
  if constexpr (kFormat == SampleFormat::mono10p) {
    const int bit = 10 * index;
    return (line[bit / 8] | line[bit / 8 + 1] << 8) >> bit % 8 & 1023;
  } else if constexpr (kTraits.bits == 12) {
    // Two values in three bytes. The middle byte holds four bits of each.
    const int outer = line[index / 2 * 3 + index % 2 * 2];
    const int middle = line[index / 2 * 3 + 1];
    if (index % 2 == 1) return outer << 4 | middle >> 4;
    return kFormat == SampleFormat::mono12p ? (middle & 15) << 8 | outer
                                            : outer << 4 | (middle & 15);
  } else {
    int code = line[index];
    if constexpr (kTraits.big_endian) code = (code & 255) << 8 | code >> 8;
    using Signed = std::make_signed_t<Word<kFormat>>;
    return kTraits.number == FormatTraits::kSigned ? static_cast<Signed>(code) : code;
  }
}

/// The value at `index` of a line. `Stored` is the format's Word, or that Unaligned.
template <SampleFormat kFormat, class Stored>
float decode(const Stored* line, int index, int shift) {
  constexpr FormatTraits kTraits = traits_of(kFormat);
  if constexpr (kTraits.number == FormatTraits::kFloat) {
    return line[index];
  } else if constexpr (kTraits.number == FormatTraits::kCentred) {
    constexpr int kHighest = (1 << kTraits.bits) - 1;
    return static_cast<float>(code_at<kFormat>(line, index) >> shift) -
           0.5F * static_cast<float>(kHighest >> shift);
  } else {
    return static_cast<float>(code_at<kFormat>(line, index) >> shift);
  }
}

}  // namespace spectrad
