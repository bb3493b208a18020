#include "pipeline/scan/line_order.hpp"

#include <cmath>

#include "pipeline/curves.hpp"

namespace spectrad {

std::vector<int> line_of_row(int lines, bool sinusoidal, bool reversed) {
  std::vector<int> order(lines);
  for (int row = 0; row < lines; ++row) {
    const int line =
        sinusoidal ? static_cast<int>(lines * std::acos(1 - (2.0 * row + 1) / lines) / kPi) : row;
    order[row] = reversed ? lines - 1 - line : line;
  }
  return order;
}

// The order is monotonic, so a line's rows are neighbours.
std::vector<RowRange> rows_of_line(const std::vector<int>& line_of_row) {
  std::vector<RowRange> ranges(line_of_row.size());
  for (int row = 0; row < static_cast<int>(line_of_row.size()); ++row) {
    RowRange& range = ranges[line_of_row[row]];
    if (range.first == range.end) range.first = row;
    range.end = row + 1;
  }
  return ranges;
}

}  // namespace spectrad
