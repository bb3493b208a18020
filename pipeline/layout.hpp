#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/base/names.hpp"
#include "common/wire/header.hpp"
#include "pipeline/output_shape.hpp"
#include "pipeline/samples.hpp"

namespace spectrad {

inline constexpr Names<SampleFormat, 10> kSampleFormats{{
    {"u8", SampleFormat::u8},
    {"u16le", SampleFormat::u16le},
    {"u16be", SampleFormat::u16be},
    {"i16le", SampleFormat::i16le},
    {"i16be", SampleFormat::i16be},
    {"f32le", SampleFormat::f32le},
    {"mono12p", SampleFormat::mono12p},
    {"mono12packed", SampleFormat::mono12packed},
    {"ci16le", SampleFormat::ci16le},
    {"cu8", SampleFormat::cu8},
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

/// How frames make up places and volumes, and in which order a frame's lines lie in space.
struct ScanShape {
  int repeats = 1;  ///< Frames at each place.
  int places = 0;   ///< Places in a volume, or 0 if there are no volumes.
  bool bidirectional = false;
  bool sinusoidal = false;

  bool groups_frames() const { return repeats > 1 || places > 0; }
  bool reorders_lines() const { return bidirectional || sinusoidal; }
};

/// Everything that decides the size of a buffer, and so is fixed for the life of an engine.
struct Layout {
  FrameShape frame;
  int fft_size = 2048;
  std::vector<OutputShape> outputs{OutputShape{}};  ///< The default output comes first.
  ScanShape scan{};
  /// Whether memory is set aside for removing a fixed pattern.
  bool allows_fixed_pattern = false;

  /// No padding, and one output with every bin as f32.
  static Layout plain(const FrameShape& frame) {
    return {frame, frame.samples, {OutputShape{0, frame.samples}}};
  }

  int output_count() const { return static_cast<int>(outputs.size()); }

  /// An output's rows after averaging, before any projection.
  int rows_of(int output) const { return frame.lines / outputs[output].average; }
  Extents result_extents(int output = 0) const;
  std::size_t result_bytes(int output = 0) const { return result_extents(output).bytes; }
  std::size_t row_bytes(int output) const {
    return result_extents(output).columns * value_bytes(outputs[output].type);
  }

  /// Whether this output collects a volume's places into an en-face picture.
  bool has_picture(int output) const {
    return outputs[output].projection != Projection::none && scan.places > 0;
  }
  /// Whether this output's results come from several frames.
  bool spans_frames(int output) const {
    return outputs[output].repeats != Repeats::each || has_picture(output);
  }
  std::int64_t frames_in_result(int output) const {
    if (!spans_frames(output)) return 1;
    return std::int64_t{scan.repeats} * (has_picture(output) ? scan.places : 1);
  }
  /// Whether any output in use spans frames. Frames must then be enqueued in order.
  bool spans_frames() const;
  bool depends_on_frame_number() const { return scan.bidirectional || spans_frames(); }
};

/// Views of results that have no gaps between their rows.
inline PerOutput<OutputView> packed_views(const Layout& layout,
                                          const PerOutput<std::byte*>& results) {
  PerOutput<OutputView> views;
  for (int i = 0; i < results.size(); ++i) {
    views.push_back({results[i], layout.row_bytes(i)});
  }
  return views;
}

}  // namespace spectrad
