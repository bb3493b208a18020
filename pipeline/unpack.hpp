#pragma once

#include "pipeline/frame_shape.hpp"
#include "pipeline/line_steps.hpp"
#include "pipeline/view.hpp"

namespace spectrad {

// Reads single values of a frame, whatever its format and alignment.

template <SampleFormat kFormat, class Stored>
struct SampleReader {
  InputView frame;
  int shift;

  float operator()(int line, int index) const {
    return decode<kFormat>(frame.row<const Stored>(line), index, shift);
  }
};

/// Calls `action` with a SampleReader. Format and alignment are part of its type, so that a loop
/// over it tests neither.
template <SampleFormat kFormat, class Action>
void with_reader(InputView frame, int shift, Action action) {
  if (frame.aligned_to(sizeof(Word<kFormat>))) {
    return action(SampleReader<kFormat, Word<kFormat>>{frame, shift});
  }
  action(SampleReader<kFormat, Unaligned<Word<kFormat>>>{frame, shift});
}

template <class Action>
void with_reader(const Steps& steps, InputView frame, Action action) {
  with_common_format(steps.format, [&](auto format) {
    with_reader<decltype(format)::value>(frame, steps.shift, action);
  });
}

// Turns any layout and format into plain floats, one channel at a time.

/// Where one channel's kept values are in a line.
struct Unpacking {
  Unpacking(const FrameShape& frame, int kept_channel)
      : line_header(frame.line_header),
        format(frame.format),
        shift(frame.shift),
        code_bits(frame.code_bits()),
        values(frame.kept_values()),
        is_iq(components_of(frame.format) == 2),
        swaps_iq(frame.swap_iq),
        start(frame.start_of(kept_channel)),
        step(frame.sample_step()) {}

  /// Which of all the values in a line is this channel's value `index`.
  int source_of(int index) const {
    if (!is_iq) return start + index * step;
    return 2 * (start + (index >> 1) * step) + ((index & 1) ^ static_cast<int>(swaps_iq));
  }

  bool is_one_run() const { return step == 1 && !swaps_iq; }

  int line_header;
  SampleFormat format;
  int shift;
  int code_bits;
  int values;
  bool is_iq;
  bool swaps_iq;
  int start;
  int step;
};

/// Where a line has the value that I Q I Q order has at `index`, if `group` I come before their Q.
/// `group` is a power of two.
constexpr int grouped_index(int index, int group) {
  const int within = index & (2 * group - 1);
  return index - within + (within & 1) * group + (within >> 1);
}

/// The unsigned `word` with its bytes in the other order.
template <class Bits>
Bits byte_swapped(Bits word) {
  if constexpr (sizeof word == 8) return __builtin_bswap64(word);
  if constexpr (sizeof word == 4) return __builtin_bswap32(word);
  if constexpr (sizeof word == 2) return __builtin_bswap16(word);
  return word;
}

/// The format of what unpacking gives.
constexpr SampleFormat unpacked_format(SampleFormat format) {
  return components_of(format) == 2 ? SampleFormat::cf32le : SampleFormat::f32le;
}

/// Writes `unpacking.values` floats, on the host. `line` starts with its header.
void unpack_line(const Unpacking& unpacking, const std::byte* line, float* values);

}  // namespace spectrad
