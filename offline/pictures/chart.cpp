#include "offline/pictures/chart.hpp"

#include <spdlog/fmt/fmt.h>
#include <stb/stb_easy_font.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

namespace spectrad {
namespace {

// Sizes are in pixels.
constexpr int kChartWidth = 1000;
constexpr int kChartHeight = 300;
constexpr int kPictureChartHeight = 607;  // This leaves 512 for the picture.
constexpr int kFontScale = 2;

constexpr std::uint8_t kInk = 0;
constexpr std::uint8_t kGridGrey = 230;

/// Draws a smooth line with round ends. A line of no length is a dot.
void draw_segment(GreyImage& image, ChartPoint from, ChartPoint to, double radius,
                  std::uint8_t grey) {
  const auto pixel = [](double place, std::size_t size) {
    return static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(size)));
  };
  const std::size_t left = pixel(std::min(from.x, to.x) - radius, image.width);
  const std::size_t right = pixel(std::max(from.x, to.x) + radius + 2, image.width);
  const std::size_t bottom = pixel(std::max(from.y, to.y) + radius + 2, image.height);
  const ChartPoint span{to.x - from.x, to.y - from.y};
  const double squared_length = std::max(span.x * span.x + span.y * span.y, 1e-9);
  for (std::size_t y = pixel(std::min(from.y, to.y) - radius, image.height); y < bottom; ++y) {
    for (std::size_t x = left; x < right; ++x) {
      const ChartPoint at{static_cast<double>(x) - from.x, static_cast<double>(y) - from.y};
      const double along = std::clamp((at.x * span.x + at.y * span.y) / squared_length, 0.0, 1.0);
      const double distance = std::hypot(at.x - along * span.x, at.y - along * span.y);
      const double cover = std::clamp(radius + 0.5 - distance, 0.0, 1.0);
      std::uint8_t& value = image.pixels[y * image.width + x];
      value = static_cast<std::uint8_t>(std::lround(value + cover * (grey - value)));
    }
  }
}

/// The font would read outside its table for any other letter.
std::string in_ascii(std::string text) {
  boost::replace_all(text, "µ", "u");
  std::replace_if(
      text.begin(), text.end(), [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text;
}

double text_width(const std::string& text) {
  return kFontScale * stb_easy_font_width(in_ascii(text).data());
}

/// Centres text on a point. Turned text reads upward.
void draw_text(GreyImage& image, const std::string& words, ChartPoint centre, bool turned = false) {
  std::string text = in_ascii(words);
  // The font gives rectangles, each as its corners clockwise from the top left.
  struct Corner {
    float x, y, z;
    std::uint32_t colour;
  };
  using Rectangle = std::array<Corner, 4>;
  constexpr std::size_t kMostPerCharacter = 16;
  std::vector<Rectangle> rectangles(kMostPerCharacter * text.size());
  rectangles.resize(stb_easy_font_print(0, 0, text.data(), nullptr, rectangles.data(),
                                        static_cast<int>(rectangles.size() * sizeof(Rectangle))));

  constexpr int kHalfHeight = 4 * kFontScale;
  const auto half_width = std::lround(text_width(text) / 2);
  const auto scaled = [](float place) { return std::lround(kFontScale * place); };
  for (const Rectangle& corners : rectangles) {
    for (auto row = scaled(corners[0].y); row < scaled(corners[2].y); ++row) {
      for (auto column = scaled(corners[0].x); column < scaled(corners[2].x); ++column) {
        const auto along = column - half_width;
        const auto down = row - kHalfHeight;
        const auto x = static_cast<std::size_t>(std::lround(centre.x) + (turned ? down : along));
        const auto y = static_cast<std::size_t>(std::lround(centre.y) + (turned ? -along : down));
        if (x < image.width && y < image.height) image.pixels[y * image.width + x] = kInk;
      }
    }
  }
}

/// Returns at most about `most` round numbers within an axis.
std::vector<double> ticks_of(const ChartAxis& axis, int most) {
  const double least_step = (axis.high - axis.low) / most;
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  double step = 10 * decade;
  for (const double factor : {5, 2, 1}) {
    if (factor * decade >= least_step) step = factor * decade;
  }
  std::vector<double> ticks;
  for (auto i = std::lround(std::ceil(axis.low / step)); static_cast<double>(i) * step <= axis.high;
       ++i) {
    ticks.push_back(static_cast<double>(i) * step);
  }
  return ticks;
}

std::string tick_text(double tick) {
  return fmt::format("{:.12g}", tick);
}

/// Long numbers, as of a narrow band at a high frequency, need more room.
std::vector<double> ticks_across(const ChartAxis& axis, double width) {
  constexpr int kMost = 12;
  double widest = 0;
  for (const double tick : ticks_of(axis, kMost))
    widest = std::max(widest, text_width(tick_text(tick)));
  return ticks_of(axis, std::clamp(static_cast<int>(width / (widest + 16)), 3, kMost));
}

/// Where several of the picture's values share a pixel, the brightest wins, so that no peak is
/// lost.
void draw_stretched(GreyImage& image, const GreyImage& picture, ChartPoint from, ChartPoint to) {
  const auto left = static_cast<std::size_t>(from.x);
  const auto top = static_cast<std::size_t>(from.y);
  const auto width = static_cast<std::size_t>(to.x) - left;
  const auto height = static_cast<std::size_t>(to.y) - top;
  const auto cells_of = [](std::size_t pixel, std::size_t pixels, std::size_t cells) {
    const std::size_t first = pixel * cells / pixels;
    return std::pair(first, std::max((pixel + 1) * cells / pixels, first + 1));
  };
  for (std::size_t y = 0; y < height; ++y) {
    const auto rows = cells_of(y, height, picture.height);
    for (std::size_t x = 0; x < width; ++x) {
      const auto columns = cells_of(x, width, picture.width);
      std::uint8_t brightest = 0;
      for (std::size_t row = rows.first; row < rows.second; ++row) {
        const std::uint8_t* const values = &picture.pixels[row * picture.width];
        brightest =
            std::max(brightest, *std::max_element(values + columns.first, values + columns.second));
      }
      image.pixels[(top + y) * image.width + left + x] = brightest;
    }
  }
}

int height_of(const Chart& chart) {
  return chart.picture.pixels.empty() ? kChartHeight : kPictureChartHeight;
}

void draw_series(GreyImage& image, const Series& series, const std::vector<ChartPoint>& pixels) {
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    if (series.style == Series::Style::dots) {
      draw_segment(image, pixels[i], pixels[i], 3.5, series.grey);
    } else if (i > 0) {
      draw_segment(image, pixels[i - 1], pixels[i], 0.6, series.grey);
    }
  }
}

void draw_chart(GreyImage& image, const Chart& chart, double offset) {
  const double left = 80;
  const double right = kChartWidth - 30;
  const double top = offset + 40;
  const double bottom = offset + height_of(chart) - 55;
  const auto share = [](const ChartAxis& axis, double value) {
    return std::clamp((value - axis.low) / (axis.high - axis.low), 0.0, 1.0);
  };
  const auto x_of = [&](double x) { return left + (right - left) * share(chart.x, x); };
  const auto y_of = [&](double y) { return bottom + (top - bottom) * share(chart.y, y); };

  // A picture covers the grid, which then shows only as marks outside the axes.
  const bool has_picture = !chart.picture.pixels.empty();
  const double mark = has_picture ? 4 : 0;
  const std::uint8_t grid = has_picture ? kInk : kGridGrey;
  for (const double tick : ticks_across(chart.x, right - left)) {
    const double x = std::round(x_of(tick));
    draw_segment(image, {x, top}, {x, bottom + mark}, 0.5, grid);
    draw_text(image, tick_text(tick), {x, bottom + 14});
  }
  for (const double tick : ticks_of(chart.y, 7)) {
    const double y = std::round(y_of(tick));
    const std::string text = tick_text(tick);
    draw_segment(image, {left - mark, y}, {right, y}, 0.5, grid);
    draw_text(image, text, {left - 8 - text_width(text) / 2, y});
  }
  if (has_picture) draw_stretched(image, chart.picture, {left, top}, {right, bottom});
  draw_segment(image, {left, top}, {left, bottom}, 0.5, kInk);
  draw_segment(image, {left, bottom}, {right, bottom}, 0.5, kInk);
  draw_text(image, chart.title, {left + text_width(chart.title) / 2, top - 18});
  draw_text(image, chart.x.label, {(left + right) / 2, bottom + 36});
  draw_text(image, chart.y.label, {18, (top + bottom) / 2}, true);

  double legend_end = right;
  for (const Series& series : chart.series) {
    std::vector<ChartPoint> pixels;
    pixels.reserve(series.points.size());
    for (const ChartPoint& point : series.points) pixels.push_back({x_of(point.x), y_of(point.y)});
    draw_series(image, series, pixels);
    if (series.name.empty()) continue;
    const double name_start = legend_end - text_width(series.name);
    draw_text(image, series.name, {(name_start + legend_end) / 2, top - 18});
    draw_series(image, series, {{name_start - 24, top - 18}, {name_start - 10, top - 18}});
    legend_end = name_start - 44;
  }
}

}  // namespace

GreyImage draw_charts(const std::vector<Chart>& charts) {
  GreyImage image{kChartWidth, 0, {}};
  for (const Chart& chart : charts) image.height += height_of(chart);
  image.pixels.assign(image.width * image.height, UINT8_MAX);
  double offset = 0;
  for (const Chart& chart : charts) {
    draw_chart(image, chart, offset);
    offset += height_of(chart);
  }
  return image;
}

}  // namespace spectrad
