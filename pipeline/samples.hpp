// Sample formats and their decoding, for the host and the GPU alike.
#pragma once

#include <cstdint>
#include <type_traits>

#include "pipeline/host_device.hpp"

namespace spectrad {

enum class SampleFormat {
  u8,
  u16le,
  u16be,
  i16le,
  i16be,
  f32le,
  mono12p,
  mono12packed,
  ci16le,
  cu8
};

/// Bits a value. An I/Q sample is two values.
SPECTRAD_HOST_DEVICE constexpr int bits_of(SampleFormat format) {
  switch (format) {
    case SampleFormat::u8:
    case SampleFormat::cu8: return 8;
    case SampleFormat::mono12p:
    case SampleFormat::mono12packed: return 12;
    case SampleFormat::f32le: return 32;
    default: return 16;
  }
}

SPECTRAD_HOST_DEVICE constexpr int components_of(SampleFormat format) {
  return format == SampleFormat::ci16le || format == SampleFormat::cu8 ? 2 : 1;
}

template <SampleFormat kFormat>
using FormatConstant = std::integral_constant<SampleFormat, kFormat>;

/// These call `action` with the format as a compile-time constant, so that its loop holds no
/// switch.
template <class Action>
SPECTRAD_HOST_DEVICE void with_real_format(SampleFormat format, Action action) {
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

/// An I/Q line is read as what it is in memory: twice as many values.
template <class Action>
SPECTRAD_HOST_DEVICE void with_iq_format(SampleFormat format, Action action) {
  if (format == SampleFormat::cu8) return action(FormatConstant<SampleFormat::cu8>{});
  action(FormatConstant<SampleFormat::i16le>{});
}

template <class Action>
SPECTRAD_HOST_DEVICE void with_format(SampleFormat format, Action action) {
  components_of(format) == 2 ? with_iq_format(format, action) : with_real_format(format, action);
}

/// The unit in which a format is read from memory.
template <SampleFormat kFormat>
using Word =
    std::conditional_t<kFormat == SampleFormat::f32le, float,
                       std::conditional_t<bits_of(kFormat) == 16, std::uint16_t, std::uint8_t>>;

/// A word that may lie at any address. A GPU has to read it byte by byte.
template <class Value>
struct __attribute__((packed)) Unaligned {
  Value value;
  SPECTRAD_HOST_DEVICE operator Value() const { return value; }
};

/// The value at `index` of a line. `Stored` is the format's Word, or that Unaligned.
template <SampleFormat kFormat, class Stored>
SPECTRAD_HOST_DEVICE float decode(const Stored* line, int index, int shift) {
  using F = SampleFormat;
  if constexpr (kFormat == F::f32le) {
    return line[index];
  } else if constexpr (kFormat == F::cu8) {  // Its zero is half of the highest code.
    return static_cast<float>(line[index] >> shift) - 0.5F * static_cast<float>(255 >> shift);
  } else {
    int code = 0;
    if constexpr (bits_of(kFormat) == 12) {
      // Two values in three bytes. The middle byte holds four bits of each.
      const int outer = line[index / 2 * 3 + index % 2 * 2];
      const int middle = line[index / 2 * 3 + 1];
      if (index % 2 == 1) {
        code = outer << 4 | middle >> 4;
      } else {
        code = kFormat == F::mono12p ? (middle & 15) << 8 | outer : outer << 4 | (middle & 15);
      }
    } else {
      code = line[index];
      if constexpr (kFormat == F::u16be || kFormat == F::i16be)
        code = (code & 255) << 8 | code >> 8;
      if constexpr (kFormat == F::i16le || kFormat == F::i16be)
        code = static_cast<std::int16_t>(code);
    }
    return static_cast<float>(code >> shift);
  }
}

}  // namespace spectrad
