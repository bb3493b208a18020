#include "offline/pictures/snapshot.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

#include "common/transport/header.hpp"
#include "offline/pictures/chart.hpp"

namespace spectrad {
namespace {

enum class Form { cross_section, en_face, trace };

/// A result's values as they are to be shown.
struct Scaled {
  std::vector<float> values;
  Levels levels;
  std::string text;  ///< The levels and their unit.
  std::string unit;
};

Form form_of(const FrameHeader& header) {
  if (is_en_face(header)) return Form::en_face;
  const bool is_plain = header.value() == ValueKind::magnitude && header.repeats() == 0 &&
                        !header.has(ResultFlag::averaged) && !header.has(ResultFlag::projected);
  // A plain frame of one line is a cross-section like any other.
  return header.rows == 1 && !is_plain ? Form::trace : Form::cross_section;
}

/// Masked values and lost rows lie at one level, far under all others, and would take up most of
/// the grey scale. This lifts them to just under the rest.
std::vector<float> with_floor_lifted(std::vector<float> decibels) {
  constexpr float kGap = 10;
  const double floor = quantiles(decibels, 0, 1)[0];
  float next = INFINITY;
  for (const float value : decibels) {
    if (value > floor) next = std::min(next, value);
  }
  if (std::isfinite(next)) {
    for (float& value : decibels) value = std::max(value, next - kGap);
  }
  return decibels;
}

/// A trace must not clip its peak. A picture ignores its outliers.
Levels extremes_of(std::vector<float> values, Form form) {
  return form == Form::trace ? quantiles(std::move(values), 0, 1)
                             : quantiles(std::move(values), 0.01, 0.999);
}

Levels decibel_levels(const std::vector<float>& decibels, Form form) {
  // Most of a cross-section is noise. The other forms may have none, and far less contrast.
  if (form == Form::cross_section) return choose_levels(with_floor_lifted(decibels));
  constexpr double kMinSpan = 3;
  const auto [low, high] = extremes_of(with_floor_lifted(decibels), form);
  return {std::min(std::floor(low), std::ceil(high) - kMinSpan), std::ceil(high)};
}

Levels decorrelation_levels(const std::vector<float>& values, Form form) {
  constexpr double kMinSpan = 0.01;  // A smaller span would make noise look like flow.
  constexpr double kSteps = 1000;
  // Small vessels are under a thousandth of a cross-section, so its highest values are no outliers.
  const auto [lowest, highest] =
      form == Form::cross_section ? quantiles(values, 0, 1) : extremes_of(values, form);
  const double high = std::max(std::ceil(highest * kSteps) / kSteps, kMinSpan);
  return {std::min(std::floor(lowest * kSteps) / kSteps, high - kMinSpan), high};
}

Scaled scale(const FrameHeader& header, const std::byte* payload, Form form) {
  if (is_angle(header.value())) {
    return {to_floats(header, payload),
            {header.range[0], header.range[1]},
            fmt::format("{:.3g} to {:.3g} rad", header.range[0], header.range[1]),
            "rad"};
  }
  if (header.has(ResultFlag::decorrelation) && header.scale == Scale::linear) {
    std::vector<float> values = to_floats(header, payload);
    const Levels levels = decorrelation_levels(values, form);
    return {std::move(values), levels,
            fmt::format("decorrelation {:g} to {:g}", levels[0], levels[1]), "decorrelation"};
  }
  std::vector<float> decibels = to_decibels(header, payload);
  const Levels levels = decibel_levels(decibels, form);
  return {std::move(decibels), levels, fmt::format("{:g} to {:g} dB", levels[0], levels[1]), "dB"};
}

GreyImage transposed(const GreyImage& image) {
  GreyImage turned{image.height, image.width, std::vector<std::uint8_t>(image.pixels.size())};
  for (std::size_t y = 0; y < image.height; ++y) {
    for (std::size_t x = 0; x < image.width; ++x) {
      turned.pixels[x * image.height + y] = image.pixels[y * image.width + x];
    }
  }
  return turned;
}

/// Draws a white bar for each value, one pixel higher than its grey. A NaN has none.
GreyImage draw_trace(const std::vector<float>& values, const std::vector<std::uint8_t>& grey) {
  constexpr std::size_t kHeight = 256;
  GreyImage image{values.size(), kHeight, std::vector<std::uint8_t>(values.size() * kHeight)};
  for (std::size_t x = 0; x < image.width; ++x) {
    if (std::isnan(values[x])) continue;
    for (std::size_t y = kHeight - 1 - grey[x]; y < kHeight; ++y) {
      image.pixels[y * image.width + x] = UINT8_MAX;
    }
  }
  return image;
}

/// Lost places are black, like dark ones, so the legend counts them. Only floats mark them.
std::string describe_volume(const FrameHeader& header, const std::vector<float>& values) {
  std::size_t lost = 0;
  for (auto row = values.begin(); row != values.end(); row += header.columns) {
    lost += std::all_of(row, row + header.columns, [](float value) { return std::isnan(value); });
  }
  return fmt::format("volume {} en face{}", header.volume(),
                     lost > 0 ? fmt::format(" with {} of its places lost", lost) : "");
}

/// Hertz get the prefix that suits the highest frequency.
ChartAxis axis_of_bins(const OutputShape& shape, const Axis& axis) {
  ChartAxis bins{"bin", shape.first_bin - 0.5, shape.first_bin + shape.bins - 0.5};
  ChartAxis placed{axis.unit, axis.at(bins.low), axis.at(bins.high)};
  const double farthest = std::max(std::abs(placed.low), std::abs(placed.high));
  if (placed.high - placed.low < 1e-10 * farthest) return bins;  // Ticks could not tell it apart.
  if (axis.unit != "Hz") return placed;
  FrequencyUnit unit = kFrequencyUnits.front();
  for (const FrequencyUnit& larger : kFrequencyUnits) {
    if (larger.hertz <= farthest) unit = larger;
  }
  return {unit.name, placed.low / unit.hertz, placed.high / unit.hertz};
}

ChartAxis axis_of_rows(const Layout& layout, int output, const Axis& axis) {
  const int size = layout.outputs[output].second_size;
  const char* const name = size > 0                       ? "Doppler bin"
                           : layout.has_segments()        ? "segment"
                           : layout.scan.reorders_lines() ? "row"
                                                          : "line";
  const int first = size > 0                       ? -(size / 2)
                    : layout.scan.reorders_lines() ? 0
                                                   : layout.frame.first_line();
  ChartAxis rows{name, first - 0.5, first + layout.lines_of(output) - 0.5};
  if (size > 0 || !axis.line_step) return rows;
  return {axis.unit, rows.low * *axis.line_step, rows.high * *axis.line_step};
}

Series trace_of(const float* values, std::size_t count, const ChartAxis& across) {
  Series trace{count > 1 ? Series::Style::line : Series::Style::dots, 0, "", {}};
  const double step = (across.high - across.low) / static_cast<double>(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isnan(values[i])) continue;
    trace.points.push_back({across.low + (static_cast<double>(i) + 0.5) * step, values[i]});
  }
  return trace;
}

/// A chart's axis rises upward, so the first row comes last.
GreyImage upside_down(const std::uint8_t* grey, std::size_t columns, std::size_t rows) {
  GreyImage image{columns, rows, std::vector<std::uint8_t>(columns * rows)};
  for (std::size_t row = 0; row < rows; ++row) {
    std::copy_n(grey + row * columns, columns, &image.pixels[(rows - 1 - row) * columns]);
  }
  return image;
}

/// Each channel gets a chart of its own, unless there are very many.
Snapshot draw_labelled(const FrameHeader& header, const std::byte* payload, const Layout& layout,
                       int output, const Axis& axis) {
  constexpr int kMostCharts = 16;
  const int channels = layout.result_channels(output);
  const int count = channels <= kMostCharts ? channels : 1;
  const std::size_t rows = header.rows / count;
  Scaled scaled = scale(header, payload, rows == 1 ? Form::trace : Form::cross_section);
  if (layout.outputs[output].density) {
    scaled.text += "/Hz";
    scaled.unit += "/Hz";
  }
  const std::vector<std::uint8_t> grey = to_grey(scaled.values, scaled.levels);
  const ChartAxis across = axis_of_bins(layout.outputs[output], axis);
  const ChartAxis upward = rows == 1 ? ChartAxis{scaled.unit, scaled.levels[0], scaled.levels[1]}
                           : count == channels ? axis_of_rows(layout, output, axis)
                                               : ChartAxis{"channel", -0.5, channels - 0.5};
  std::vector<Chart> charts(
      count, {rows == 1 ? "" : "black to white: " + scaled.text, across, upward, {}});
  for (int index = 0; index < count; ++index) {
    Chart& chart = charts[index];
    const std::size_t first = index * rows * header.columns;
    if (count > 1) chart.title = fmt::format("channel {}    {}", index, chart.title);
    if (rows == 1) {
      chart.series = {trace_of(&scaled.values[first], header.columns, across)};
    } else {
      chart.picture = upside_down(&grey[first], header.columns, rows);
    }
  }
  return {draw_charts(charts),
          fmt::format("{} across, {}{}", across.label, rows == 1 ? "" : upward.label + " upward, ",
                      scaled.text)};
}

}  // namespace

Snapshot make_snapshot(const FrameHeader& header, const std::byte* payload, const Layout& layout,
                       int output, const Axis& axis) {
  const OutputShape& shape = layout.outputs[output];
  const bool has_axes =
      (layout.frame.sample_rate || shape.second_size > 0) && shape.projection == Projection::none;
  return has_axes ? draw_labelled(header, payload, layout, output, axis)
                  : make_snapshot(header, payload);
}

Snapshot make_snapshot(const FrameHeader& header, const std::byte* payload) {
  const Form form = form_of(header);
  const Scaled scaled = scale(header, payload, form);
  GreyImage image{header.columns, header.rows, to_grey(scaled.values, scaled.levels)};
  if (form == Form::cross_section) return {transposed(image), scaled.text};
  if (form == Form::trace) {
    return {draw_trace(scaled.values, image.pixels), "a trace, " + scaled.text};
  }
  return {std::move(image), describe_volume(header, scaled.values) + ", " + scaled.text};
}

}  // namespace spectrad
