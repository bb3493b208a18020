// The formulas of a projection.
#pragma once

#include "pipeline/steps/repeats.hpp"

namespace spectrad {

/// Joins two parts of a row's projection. Values are never negative, so 0 is the empty part. NaN
/// passes through.
SPECTRAD_HOST_DEVICE float project(Projection projection, float a, float b) {
  return projection == Projection::mean ? a + b : higher_of(a, b);
}

/// `joined` is project() of all the row's values. `row` counts through all channels.
SPECTRAD_HOST_DEVICE void store_projection(const Folding& folding, int row, float joined) {
  const float value =
      folding.projection == Projection::mean ? joined / folding.output.bins : joined;
  const int channel = row / folding.rows;
  const int column = row % folding.rows;
  if (folding.picture_row != nullptr) {
    const std::size_t rows_before = std::size_t{1} * channel * folding.picture_rows;
    folding.picture_row[rows_before * folding.rows + column] = value;
  } else {
    store_value(folding.output, channel, column, {value, 0});
  }
}

}  // namespace spectrad
