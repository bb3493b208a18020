// From a row's bins to one output. `Sites` says which bins a thread has, and `Shape` is one of the
// job's Stores.
#pragma once

#include "pipeline/cuda/kernel/group.cuh"
#include "pipeline/steps/projection.hpp"

namespace spectrad::cuda {

/// A bin's value in an output, but for the gain, the scale and the type.
template <class Shape>
__forceinline__ Complex linear_value(const Output& output, int bin, Moments moments) {
  const Complex value = value_of(Shape::kValue, moments.power, {moments.re, moments.im});
  if constexpr (!Shape::kHasLevels) return value;
  const int column = bin - Shape::kFirstBin;
  return weighted(output, column < kFftSize ? column : column - kFftSize, moments.power, value);
}

template <class Shape>
__forceinline__ typename Shape::Stored stored_value(const Output& output, int bin,
                                                    Moments moments) {
  using Stored = typename Shape::Stored;
  const float gain = Shape::kHasLevels ? output.gain : 1;
  if constexpr (std::is_same_v<Stored, Moments>) {
    return moments;
  } else if constexpr (std::is_same_v<Stored, Complex>) {
    return gain * linear_value<Shape>(output, bin, moments);
  } else if constexpr (Shape::kDecibels && !Shape::kHasLevels) {
    return output.quantiser.convert<Stored>(decibels_of_power(moments.power));
  } else {
    const float linear = gain * linear_value<Shape>(output, bin, moments).re;
    return output.quantiser.convert<Stored>(Shape::kDecibels ? decibels(linear) : linear);
  }
}

/// Calls `action(start, lane, make(site))` for each column, start + lane, that the thread has. In
/// the fused kernel, the compiler sees which runs of bins lie inside or outside, and leaves out all
/// work that only those need.
template <class Shape, class Sites, class Make, class Action>
__forceinline__ void for_each_column(const Group& group, Make make, Action action) {
  constexpr bool kWraps = Shape::kFirstBin < 0;
  constexpr bool kUpper = kWraps || Shape::kFirstBin + Shape::kBins > kFftSize / 2;
  Sites::template for_each<kUpper>(group, make, [&](int first, int lane, bool exists, auto value) {
    const auto put = [&](int start) {
      if (!exists || (kFused && (start + kThreads <= 0 || start >= Shape::kBins))) return;
      const bool is_inside = kFused && start >= 0 && start + kThreads <= Shape::kBins;
      if (is_inside || (start + lane >= 0 && start + lane < Shape::kBins)) {
        action(start, lane, value);
      }
    };
    put(first - Shape::kFirstBin);
    if (kWraps) put(first - kFftSize - Shape::kFirstBin);
  });
}

/// Calls `action` with each row that shows `line` in the scan's order.
template <class Shape, class Action>
__forceinline__ void for_each_row(const Output& output, int line, Action action) {
  if constexpr (Shape::kReorders) {
    const RowRange rows = output.rows_showing(line);
#pragma unroll 1
    for (int row = rows.first; row < rows.end; ++row) action(row);
  } else {
    action(line);
  }
}

template <class Unit, int kBytes>
__forceinline__ void copy_from_tile(const Group& group, std::byte* row) {
  constexpr int kUnits = kBytes / sizeof(Unit);
#pragma unroll(sizeof(Unit) == 16 ? 16 : 1)
  for (int turn = 0; turn < (kUnits + kThreads - 1) / kThreads; ++turn) {
    if (!group.has(turn, kUnits)) continue;
    *group.address(reinterpret_cast<Unit*>(row), turn) =
        *group.address(group.tile_of<Unit>(), turn);
  }
}

/// `moments_at(site)` gives the row's bins. All threads must call it together.
template <class Shape, class Sites, class MomentsAt>
__forceinline__ void store_row(const Destination& destination, const Group& group, Where where,
                               MomentsAt moments_at) {
  using Stored = typename Shape::Stored;
  Output output = destination.output;
  output.view = output.view.from_row(where.channel * destination.channel_rows);
  const auto finish = [&](int site) {
    return stored_value<Shape>(output, Sites::bin(group, site), moments_at(site));
  };
  const auto writer = [](Stored* values) {
    return [=](int start, int lane, Stored value) { (values + lane)[start] = value; };
  };

  if constexpr (Shape::kTransposed) {
    const OutputView rows = destination.output.view.from_row(where.line * Shape::kBins)
                                .from_byte(where.channel * sizeof(Stored));
    for_each_column<Shape, Sites>(group, finish, [&](int start, int lane, Stored value) {
      *rows.row<Stored>(start + lane) = value;
    });
  } else if constexpr (Shape::kProjection != Projection::none) {
    const auto join = [](float a, float b) { return project(Shape::kProjection, a, b); };
    const auto linear = [&](int site) {
      return linear_value<Shape>(output, Sites::bin(group, site), moments_at(site)).re;
    };
    float joined = 0;
    for_each_column<Shape, Sites>(group, linear, [&](int /*start*/, int /*lane*/, float value) {
      joined = join(joined, value);
    });
    joined = group.reduce(joined, join);
    if (Shape::kProjection == Projection::mean) joined *= 1.0F / Shape::kBins;
    for_each_row<Shape>(output, where.line, [&](int row) {
      if (group.thread == 0) store_value(output, 0, row, {joined, 0});
    });
  } else if constexpr (Shape::kThroughTile) {
    // A Jetson does not cache mapped memory, so each row is written once, in whole aligned pieces.
    constexpr int kBytes = Shape::kBins * sizeof(Stored);
    group.sync();
    for_each_column<Shape, Sites>(group, finish, writer(group.tile_of<Stored>()));
    group.sync();
    for_each_row<Shape>(output, where.line, [&](int row) {
      if (kBytes % sizeof(uint4) == 0 && output.view.aligned_to(sizeof(uint4))) {
        copy_from_tile<uint4, kBytes>(group, output.view.row(row));
      } else {
        copy_from_tile<Stored, kBytes>(group, output.view.row(row));
      }
    });
  } else {
    for_each_row<Shape>(output, where.line, [&](int row) {
      for_each_column<Shape, Sites>(group, finish, writer(output.view.row<Stored>(row)));
    });
  }
}

}  // namespace spectrad::cuda
