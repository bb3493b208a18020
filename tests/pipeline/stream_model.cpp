#include "tests/pipeline/stream_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spectrad::test {
namespace {

/// One channel's samples, from the last gap to the end of the last frame.
Line unbroken_samples(const std::vector<StreamFrame>& frames, int channel) {
  std::size_t first = frames.size() - 1;
  while (first > 0 && frames[first - 1].identity.sender == frames[first].identity.sender &&
         frames[first - 1].identity.number + 1 == frames[first].identity.number) {
    --first;
  }
  Line samples;
  for (std::size_t i = first; i < frames.size(); ++i) {
    for (const Line& line : frames[i].spectra.channels[channel]) {
      samples.insert(samples.end(), line.begin(), line.end());
    }
  }
  return samples;
}

Line transform_segment(const Line& segment, const Layout& layout, const Tuning& tuning) {
  const auto sum = std::accumulate(segment.begin(), segment.end(), std::complex<double>());
  const auto mean = tuning.background == Background::line_mean ? sum / (1.0 * segment.size()) : 0;
  Line folded(layout.fft_size);
  for (std::size_t i = 0; i < segment.size(); ++i) {
    folded[i % layout.frame.samples] += (segment[i] - mean) * tuning.window.at(i);
  }
  return dft(folded);
}

/// One bin down the lines, which are as many as the output's before its average. It is empty where
/// a line is not there.
using Column = std::vector<std::optional<std::complex<double>>>;

Column column_of(const std::vector<Line>& lines, int bin, const OutputShape& shape) {
  if (const int size = shape.second_size; size > 0) {
    if (lines.front().empty()) return Column(size);
    Line padded(size);
    for (std::size_t i = 0; i < lines.size(); ++i)
      padded[i] = lines[i][bin] * shape.second_window[i];
    Line map = dft(padded);
    std::rotate(map.begin(), map.end() - size / 2, map.end());
    return {map.begin(), map.end()};
  }
  Column column(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].empty()) continue;
    const auto before = i == 0 || lines[i - 1].empty() ? 0 : lines[i - 1][bin];
    column[i] = lines[i][bin] * (shape.value == ValueKind::doppler ? std::conj(before) : 1);
  }
  return column;
}

std::complex<double> combine_terms(const Line& terms, const OutputShape& shape) {
  if (terms.empty()) return {NAN, NAN};
  std::complex<double> mean;
  double power = 0;
  double highest = 0;
  for (const std::complex<double>& term : terms) {
    mean += term / (1.0 * terms.size());
    power += std::norm(term) / (1.0 * terms.size());
    highest = std::max(highest, std::norm(term));
  }
  if (shape.value != ValueKind::magnitude) return mean;
  return std::sqrt(shape.statistic == Statistic::max ? highest : power);
}

}  // namespace

void transform_last(std::vector<StreamFrame>& frames, const Layout& layout, const Tuning& tuning) {
  const int hop = layout.hop > 0 ? layout.hop : layout.frame.samples;
  const int length = layout.taps * layout.frame.samples;
  const int in_frame = layout.frame.kept_lines() * layout.frame.samples;
  for (int channel = 0; channel < layout.frame.kept_channels(); ++channel) {
    const Line samples = unbroken_samples(frames, channel);
    const int total = static_cast<int>(samples.size());
    std::vector<Line> rows;
    for (int start = 0; start + length <= total; start += hop) {
      if (start + length <= total - in_frame) continue;
      const Line segment(samples.begin() + start, samples.begin() + start + length);
      rows.push_back(transform_segment(segment, layout, tuning));
    }
    rows.insert(rows.begin(), in_frame / hop - rows.size(), Line());
    frames.back().transforms.push_back(rows);
  }
}

std::vector<Line> combine_frames(const std::vector<const StreamFrame*>& frames,
                                 const Layout& layout, const Tuning& tuning, int output) {
  const OutputShape& shape = layout.outputs[output];
  const auto sum_of = [](const Curve& window) {
    return window.empty() ? 1 : std::accumulate(window.begin(), window.end(), 0.0);
  };
  // This holds for I/Q samples.
  const std::optional<double> reference = tuning.outputs[output].reference;
  const double level =
      reference ? *reference * sum_of(tuning.window) * sum_of(shape.second_window) : 1;

  const int rows = layout.rows_of(output);
  std::vector<Line> values(std::size_t{1} * layout.result_channels(output) * rows);
  for (int column = 0; column < shape.bins; ++column) {
    const int bin = (shape.first_bin + column + layout.fft_size) % layout.fft_size;
    std::vector<Line> terms(values.size());
    for (const StreamFrame* frame : frames) {
      for (int channel = 0; channel < layout.frame.kept_channels(); ++channel) {
        const Column lines = column_of(frame->transforms[channel], bin, shape);
        const int first_row = shape.combines_channels ? 0 : channel * rows;
        for (int line = 0; line < rows * shape.average; ++line) {
          if (const auto term = lines[line])
            terms[first_row + line / shape.average].push_back(*term);
        }
      }
    }
    for (std::size_t row = 0; row < values.size(); ++row) {
      values[row].push_back(combine_terms(terms[row], shape) / level);
    }
  }
  return values;
}

}  // namespace spectrad::test
