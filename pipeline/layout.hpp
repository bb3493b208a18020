#pragma once

#include <cstddef>
#include <cstdint>

#include "common/base/names.hpp"
#include "common/wire/header.hpp"
#include "pipeline/samples.hpp"

namespace spectrad {

inline constexpr Names<SampleFormat, 9> kSampleFormats{{
    {"u8", SampleFormat::u8},
    {"u16le", SampleFormat::u16le},
    {"u16be", SampleFormat::u16be},
    {"i16le", SampleFormat::i16le},
    {"i16be", SampleFormat::i16be},
    {"f32le", SampleFormat::f32le},
    {"mono12p", SampleFormat::mono12p},
    {"mono12packed", SampleFormat::mono12packed},
    {"ci16le", SampleFormat::ci16le},
}};

/// A frame as it comes in.
struct FrameShape {
  int lines = 1000;
  int samples = 2048;
  SampleFormat format = SampleFormat::u16le;
  int shift = 0;

  /// Numbers a line: two a sample for I/Q.
  int values() const { return samples * components_of(format); }
  std::size_t line_bytes() const { return std::size_t{1} * values() * bits_of(format) / 8; }
  std::size_t bytes() const { return line_bytes() * lines; }
  Extents extents() const {
    return {static_cast<std::uint32_t>(lines), static_cast<std::uint32_t>(samples), bytes()};
  }
};

/// Everything that decides the size of a buffer, and so is fixed for the life of an engine.
struct Layout {
  FrameShape frame;
  int fft_size = 2048;
  int first_bin = 0;
  int columns = 2048;
  ValueType type = ValueType::f32;

  std::size_t output_bytes() const { return value_bytes(type) * columns * frame.lines; }
  Extents output_extents() const {
    return {static_cast<std::uint32_t>(frame.lines), static_cast<std::uint32_t>(columns),
            output_bytes()};
  }
};

}  // namespace spectrad
