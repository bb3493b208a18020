// The scan order puts a frame's lines in the order in which they lie in space.
#include <cmath>

#include "pipeline/steps/scan_order.hpp"
#include "pipeline/steps/step.hpp"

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

namespace spectrad::config {
namespace {

void check_scan_order(const Setting& scan, Layout& layout) {
  if (!layout.scan.reorders_lines() || !layout.has_segments()) return;
  scan[layout.scan.bidirectional ? "bidirectional" : "sinusoidal"].refuse(
      fmt::format("it does not go with {}", key_of_segments(layout)));
}

}  // namespace

Step scan_order_step() {
  const std::vector<Key> keys{
      {"bidirectional", a_flag(), "false", &ScanShape::bidirectional,
       "Every other frame was scanned backwards."},
      {"sinusoidal", a_flag(), "false", &ScanShape::sinusoidal,
       "The scanner is resonant, so it is slow at the ends of its sweep."},
  };
  return {"scan order", Needs::frame, "scan", keys, check_scan_order};
}

}  // namespace spectrad::config
