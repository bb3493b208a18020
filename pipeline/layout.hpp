#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/names.hpp"
#include "common/transport/header.hpp"
#include "pipeline/frame_shape.hpp"
#include "pipeline/per_output.hpp"
#include "pipeline/steps/curve.hpp"

namespace spectrad {

inline constexpr Names<Repeats, 4> kRepeatModes{{{"each", Repeats::each},
                                                 {"mean", Repeats::mean},
                                                 {"deviation", Repeats::deviation},
                                                 {"decorrelation", Repeats::decorrelation}}};
inline constexpr Names<Projection, 3> kProjections{
    {{"none", Projection::none}, {"mean", Projection::mean}, {"max", Projection::max}}};

/// The name by which publishers and the libraries know the section `output`.
inline constexpr const char* kDefaultOutput = "default";

/// The part of an output that is fixed at the start.
struct OutputShape {
  int first_bin = 0;  ///< If it is negative, bins count back from the FFT's size.
  int bins = 2048;
  ValueType type = ValueType::f32;
  ValueKind value = ValueKind::magnitude;
  int average = 1;  ///< So many neighbouring rows become one.
  Repeats repeats = Repeats::each;
  Projection projection = Projection::none;
  std::string name = kDefaultOutput;
  bool used = true;  ///< If not, it gets no memory and cannot be computed.
  /// The size of the FFT down the lines, or 0 if there is none. Row r is its bin r - size / 2.
  int second_size = 0;
  Curve second_window{};  ///< A weight for each line.
  bool combines_channels = false;
  Statistic statistic = Statistic::mean;
  bool density = false;

  /// Whether a value of its result comes from more than one bin of one line.
  bool combines() const {
    return value == ValueKind::doppler || average > 1 || repeats != Repeats::each ||
           projection != Projection::none || second_size > 0 || combines_channels;
  }
};

/// How frames make up places and volumes, and in which order a frame's lines lie in space.
struct ScanShape {
  int repeats = 1;  ///< Frames at each place.
  int places = 0;   ///< Places in a volume, or 0 if there are no volumes.
  bool bidirectional = false;
  bool sinusoidal = false;
  int min_repeats = 0;  ///< The fewest frames that give a place's mean, or 0 for all of them.
  int max_shift = 0;    ///< The most bins by which a repeat is moved onto the first, or 0.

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
  std::optional<int> resample_to{};  ///< The resampled line's samples, if the settings give them.
  bool half_precision = false;       ///< Whether an engine may compute in 16-bit floats.
  int hop = 0;   ///< The samples from one segment to the next, or 0 for a line's own.
  int taps = 1;  ///< A segment is as long as so many lines.

  /// No padding, and one output with every bin as f32.
  static Layout plain(const FrameShape& frame) {
    return {frame, frame.kept_samples(), {OutputShape{0, frame.kept_samples()}}};
  }

  int output_count() const { return static_cast<int>(outputs.size()); }
  std::optional<int> find_output(const std::string& name) const;

  /// The samples of a line when it meets the window.
  int resampled_samples() const { return resample_to.value_or(frame.kept_samples()); }

  /// Whether the FFT takes segments of a stream, which are not the frame's own lines.
  bool has_segments() const { return hop > 0 || taps > 1; }
  int hop_samples() const { return hop > 0 ? hop : frame.kept_samples(); }
  int window_samples() const { return taps * resampled_samples(); }
  /// How far a frame's first segment starts before the frame does. It is a whole number of hops.
  int lead_samples() const {
    return (taps * frame.kept_samples() - 1) / hop_samples() * hop_samples();
  }
  /// So many lines before a frame hold those samples.
  int history_lines() const {
    return (lead_samples() + frame.kept_samples() - 1) / frame.kept_samples();
  }
  /// The lines, or the segments, that the FFT takes from one channel of a frame.
  int transformed_lines() const {
    return static_cast<int>(std::int64_t{frame.kept_lines()} * frame.kept_samples() /
                            hop_samples());
  }

  /// Whether the CPU engine reads the samples where they lie. If not, it unpacks them first.
  bool is_read_in_place() const { return frame.is_read_in_place() && !has_segments(); }
  /// What one channel of a frame takes once it is unpacked, or 0 if it need not be.
  std::size_t unpacked_bytes() const {
    return is_read_in_place() ? 0 : sizeof(float) * frame.kept_values() * frame.lines;
  }

  /// An output's rows for one channel before averaging.
  int lines_of(int output) const {
    return outputs[output].second_size > 0 ? outputs[output].second_size : transformed_lines();
  }
  /// An output's rows for one channel after averaging, before any projection.
  int rows_of(int output) const { return lines_of(output) / outputs[output].average; }
  int result_channels(int output) const {
    return outputs[output].combines_channels ? 1 : frame.kept_channels();
  }
  /// The rows that one channel has in a result, where they lie one channel after another.
  int result_rows_of_channel(int output) const;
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
  /// Whether any output in use spans frames.
  bool spans_frames() const;
  /// Whether any output's repeats are moved onto their place's first.
  bool registers() const;
  /// Whether a frame leaves anything for the next. Frames must then be enqueued in order.
  bool keeps_state() const { return spans_frames() || lead_samples() > 0; }
  bool depends_on_frame_number() const { return scan.bidirectional || keeps_state(); }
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
