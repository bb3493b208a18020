// The formulas of a projection.
#pragma once

#include "pipeline/steps/repeats.hpp"

namespace spectrad {

/// Joins two parts of a row's projection. Values are never negative, so 0 is the empty part. NaN
/// passes through.
SPECTRAD_HOST_DEVICE float project(Projection projection, float a, float b) {
  return projection == Projection::mean ? a + b : higher_of(a, b);
}

SPECTRAD_HOST_DEVICE int clamped(int value, int lowest, int highest) {
  return value < lowest ? lowest : value > highest ? highest : value;
}

/// The median of five rows' edges, which a speck above the surface does not move.
SPECTRAD_HOST_DEVICE int surface_of(const Folding& folding, int row) {
  const int first = row / folding.rows * folding.rows;
  const auto edge = [&](int i) {
    return folding.edges[clamped(row + i, first, first + folding.rows - 1)];
  };
  const auto lower = [](int a, int b) { return a < b ? a : b; };
  const auto higher = [](int a, int b) { return a > b ? a : b; };
  // Neither the lowest nor the highest of the outer four can be the median.
  const int a = higher(lower(edge(-2), edge(-1)), lower(edge(1), edge(2)));
  const int b = lower(higher(edge(-2), edge(-1)), higher(edge(1), edge(2)));
  return clamped(edge(0), lower(a, b), higher(a, b));
}

/// The columns that a row's projection takes. `row` counts through all channels.
SPECTRAD_HOST_DEVICE RowRange slab_of(const Folding& folding, int row) {
  const Output& output = folding.output;
  const int top = output.slab.follows_surface ? surface_of(folding, row) : 0;
  return {clamped(top + output.slab.first, 0, output.bins),
          clamped(top + output.slab.end, 0, output.bins)};
}

/// `joined` is project() of all the values in the row's `slab`.
SPECTRAD_HOST_DEVICE void store_projection(const Folding& folding, int row, RowRange slab,
                                           float joined) {
  const int count = slab.end - slab.first;
  const float value = count == 0                               ? not_a_number()
                      : folding.projection == Projection::mean ? joined / count
                                                               : joined;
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
