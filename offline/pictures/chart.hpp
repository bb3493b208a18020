// Draws charts with labelled axes into a grey picture.
#pragma once

#include <string>
#include <vector>

#include "offline/pictures/picture.hpp"

namespace spectrad {

struct ChartPoint {
  double x;
  double y;
};

struct Series {
  enum class Style { line, dots };

  Style style;
  std::uint8_t grey;
  std::string name;  ///< For the legend, or empty.
  std::vector<ChartPoint> points;
};

/// Values outside an axis's range are drawn at its end.
struct ChartAxis {
  std::string label;
  double low;
  double high;
};

struct Chart {
  std::string title;
  ChartAxis x;
  ChartAxis y;
  std::vector<Series> series;  ///< A later series covers an earlier one.
  GreyImage picture{};         ///< Unless it is empty, it is stretched over the axes' whole ranges.
};

/// Draws the charts one under another. Their font has only ASCII, so other letters become "?".
GreyImage draw_charts(const std::vector<Chart>& charts);

}  // namespace spectrad
