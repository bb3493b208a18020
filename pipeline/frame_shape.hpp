// A frame as it comes in: which of its bytes are samples, and which of those are processed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "common/base/names.hpp"
#include "common/transport/header.hpp"
#include "pipeline/samples.hpp"
#include "pipeline/view.hpp"

namespace spectrad {

/// Whether a line holds s0c0 s0c1 s1c0 ..., or all of channel 0 and then all of channel 1.
enum class Interleave { samples, lines };

inline constexpr Names<Interleave, 2> kInterleaves{
    {{"samples", Interleave::samples}, {"lines", Interleave::lines}}};

struct IndexRange {
  int first;
  int end;

  int size() const { return end - first; }
};

struct FrameShape {
  int lines = 1000;
  int samples = 2048;  ///< Of one channel's line.
  SampleFormat format = SampleFormat::u16le;
  int shift = 0;
  std::optional<int> bits{};  ///< So many low bits count after the shift. If it is empty, all do.
  bool swap_iq = false;
  // The headers and the footers are numbers of bytes.
  int header = 0;
  int footer = 0;
  int line_header = 0;
  int line_footer = 0;
  int channels = 1;
  Interleave interleave = Interleave::samples;
  // An empty `channel`, `keep_samples` or `keep_lines` keeps all.
  std::optional<int> channel{};
  std::optional<IndexRange> keep_samples{};
  std::optional<IndexRange> keep_lines{};
  std::optional<double> sample_rate{};  ///< In hertz, as is the next.
  double centre_frequency = 0;

  /// The bytes of all channels' samples in one line.
  std::size_t sample_bytes() const { return bytes_of(std::size_t{1} * samples * channels); }
  std::size_t line_bytes() const { return line_header + sample_bytes() + line_footer; }
  std::size_t bytes() const { return header + line_bytes() * lines + footer; }
  Extents extents() const {
    return {static_cast<std::uint32_t>(lines), std::uint32_t{1} * samples * channels, bytes()};
  }
  /// Whether it holds nothing but samples.
  bool is_bare() const { return bytes() == sample_bytes() * lines; }

  /// The bits of an integer's code, once it is shifted and masked.
  int code_bits() const { return bits.value_or(bits_of(format) - shift); }

  int first_line() const { return keep_lines ? keep_lines->first : 0; }
  int first_sample() const { return keep_samples ? keep_samples->first : 0; }
  int kept_lines() const { return (keep_lines ? keep_lines->end : lines) - first_line(); }
  int kept_samples() const { return (keep_samples ? keep_samples->end : samples) - first_sample(); }
  int kept_channels() const { return channel ? 1 : channels; }
  /// The numbers that are kept of one channel's line: two a sample for I/Q.
  int kept_values() const { return kept_samples() * components_of(format); }

  /// Counted in all the samples that a line stores: where a kept channel's first kept sample is,
  /// and how far it is to its next.
  int start_of(int kept_channel) const {
    const int index = channel.value_or(kept_channel);
    return interleave == Interleave::lines ? index * samples + first_sample()
                                           : first_sample() * channels + index;
  }
  int sample_step() const { return interleave == Interleave::lines ? 1 : channels; }
  /// How far it is from one kept channel's first sample to the next one's.
  int channel_step() const { return kept_channels() == 1 ? 0 : start_of(1) - start_of(0); }

  /// Whether each channel's kept samples are a plain run of a common format, which the engines read
  /// where it lies. Any other layout is unpacked first.
  bool is_read_in_place() const {
    const int group = traits_of(format).group;
    const bool starts_on_groups =
        start_of(0) % group == 0 && (kept_channels() == 1 || samples % group == 0);
    return is_common(format) && !bits && !swap_iq && sample_step() == 1 && starts_on_groups;
  }

  /// The kept lines of a frame, each with its header. A `pitch` of 0 is for lines with no gaps.
  template <class Byte>
  View<Byte> kept_lines_of(Byte* frame, std::size_t pitch = 0) const {
    return View<Byte>{frame + header, pitch == 0 ? line_bytes() : pitch}.from_row(first_line());
  }

  /// One channel's kept samples in such lines, if is_read_in_place().
  InputView samples_of(InputView kept, int kept_channel) const {
    return kept.from_byte(line_header + bytes_of(start_of(kept_channel)));
  }

 private:
  std::size_t bytes_of(std::size_t sample_count) const {
    return sample_count * components_of(format) * bits_of(format) / 8;
  }
};

}  // namespace spectrad
