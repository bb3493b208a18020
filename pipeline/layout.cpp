#include "pipeline/layout.hpp"

#include <algorithm>

namespace spectrad {

std::optional<int> Layout::find_output(const std::string& name) const {
  for (int output = 0; output < output_count(); ++output) {
    if (outputs[output].name == name) return output;
  }
  return std::nullopt;
}

int Layout::result_rows_of_channel(int output) const {
  const bool projected = outputs[output].projection != Projection::none;
  return projected ? std::max(scan.places, 1) : rows_of(output);
}

Extents Layout::result_extents(int output) const {
  const OutputShape& shape = outputs[output];
  const bool projected = shape.projection != Projection::none;
  const auto rows = std::uint64_t{1} * result_channels(output) * result_rows_of_channel(output);
  const std::uint32_t columns = projected ? rows_of(output) : shape.bins;
  return {static_cast<std::uint32_t>(rows), columns, value_bytes(shape.type) * rows * columns};
}

bool Layout::registers() const {
  const auto combines = [](const OutputShape& shape) { return shape.repeats != Repeats::each; };
  return scan.max_shift > 0 && std::any_of(outputs.begin(), outputs.end(), combines);
}

bool Layout::spans_frames() const {
  for (int output = 0; output < output_count(); ++output) {
    if (outputs[output].used && spans_frames(output)) return true;
  }
  return false;
}

}  // namespace spectrad
