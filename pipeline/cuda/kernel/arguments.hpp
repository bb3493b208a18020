// What the host and the kernels agree on. A job's shape is compiled in, and all else is an
// argument.
#pragma once

#include "pipeline/output.hpp"
#include "pipeline/steps/average.hpp"
#include "pipeline/steps/interpolation.hpp"

namespace spectrad::cuda {

/// How a thread gets at the bytes of its samples.
enum class Access {
  vectors,    ///< One aligned load brings a few neighbouring values.
  copied,     ///< The line's bytes are copied to shared memory, and picked apart there.
  scattered,  ///< Each value is a load of its own. This takes any format and layout.
};

/// How samples become the points of the FFT.
enum class Route {
  direct,  ///< There is no resampling, so each thread loads its own points.
  staged,  ///< The decoded line waits in shared memory, from which the threads interpolate.
  taps,    ///< The line is too long for that, so each tap is read from the input.
};

/// A mean in two parts, since one float cannot hold a large offset to the precision needed.
struct LineMean {
  float first_value;
  float rest;
};

/// The values before and after a staged line, for the taps past its ends.
constexpr int kMargin = 4;

// The blocks of the kernels that take means.
constexpr int kLineMeanThreads = 32;
constexpr int kFrameMeanThreads = 512;
constexpr int kFrameMeanColumns = 32;  ///< So few give a large GPU enough blocks.

struct Destination {
  Output output;     ///< Its view is null if this frame gives it nothing.
  int channel_rows;  ///< From one channel's first row to the next one's.
};

struct Arguments {
  InputView input;  ///< The kept lines, from their first sample of any channel.
  int lines;        ///< Or segments, if there are any. The kernels call both lines.
  int first_line;   ///< Of a slice, in its frame.

  int shares;         ///< So many groups divide a channel's lines between them.
  int average;        ///< The lines behind each row of the summed output.
  int parts;          ///< So many groups divide those.
  float part_weight;  ///< parts / average, so that the mean of a row's parts is the row.
  int zero;           ///< It is always 0, which the compiler cannot know.

  const float* background;
  const std::byte* positions;
  const std::byte* weights;  ///< The window, times the dispersion's phasors if there are any.
  const std::byte* pass_twiddles;
  const std::byte* split_twiddles;
  const float* parameters;  ///< Of the user's code.
  float sample_scale;       ///< In half precision, a power of two that keeps sums from overflowing.
  float gain;               ///< What undoes that scale, and the weights'.

  // Scratch memory. The last two have a row for each channel of each line.
  float* frame_means;
  LineMean* line_means;
  Complex* spectra;  ///< cuFFT turns its points into bins in place.

  InputView history;  ///< Like `input`, for the lines before it in which the first segments start.
  int absent_rows;    ///< So many of the first segments are not there.

  InputView mean_input;  ///< Like `input`, for the lines behind the frame's mean.
  int mean_lines;

  Destination destinations[kMaxOutputs];
};

}  // namespace spectrad::cuda
