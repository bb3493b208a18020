#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/base/names.hpp"
#include "common/wire/header.hpp"
#include "pipeline/per_output.hpp"
#include "pipeline/samples.hpp"
#include "pipeline/view.hpp"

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

/// The part of an output that decides the size of its results.
struct OutputShape {
  int first_bin = 0;
  int columns = 2048;
  ValueType type = ValueType::f32;

  std::size_t row_bytes() const { return value_bytes(type) * columns; }
};

/// Everything that decides the size of a buffer, and so is fixed for the life of an engine.
struct Layout {
  FrameShape frame;
  int fft_size = 2048;
  std::vector<OutputShape> outputs{OutputShape{}};  ///< The default output comes first.

  /// No padding, and one output with every bin as f32.
  static Layout plain(const FrameShape& frame) {
    return {frame, frame.samples, {OutputShape{0, frame.samples}}};
  }

  std::size_t result_bytes(int output = 0) const {
    return outputs[output].row_bytes() * frame.lines;
  }
  Extents result_extents(int output = 0) const {
    return {static_cast<std::uint32_t>(frame.lines),
            static_cast<std::uint32_t>(outputs[output].columns), result_bytes(output)};
  }
};

/// Views of results that have no gaps between their rows.
inline PerOutput<OutputView> packed_views(const Layout& layout,
                                          const PerOutput<std::byte*>& results) {
  PerOutput<OutputView> views;
  for (int i = 0; i < results.size(); ++i) {
    views.push_back({results[i], layout.outputs[i].row_bytes()});
  }
  return views;
}

}  // namespace spectrad
