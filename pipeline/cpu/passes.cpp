#include "pipeline/cpu/passes.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "common/base/rounding.hpp"
#include "pipeline/steps/fixed_pattern.hpp"

namespace spectrad::cpu {
namespace {

/// A sum down the lines takes so many columns at a time, so that it reads whole cache lines.
constexpr int kStrip = 128;
/// About so many values make a chunk of work that is worth handing to a thread.
constexpr int kValuesInChunk = 1 << 15;

template <MomentSource::Holds kHolds, class Sum>
void average_strip(const Averaging& averaging, int row, int first) {
  const int width = std::min(kStrip, averaging.columns - first);
  const AveragedRows<kHolds> rows(averaging, row);
  std::array<Sum, kStrip> sums{};
  for (int i = 0; i < rows.size(); ++i) {
    const MomentRow<kHolds> moments = rows[i];
    for (int column = 0; column < width; ++column) sums[column].add(moments[first + column]);
  }
  for (int column = 0; column < width; ++column) {
    store_mean(averaging, row, first + column, rows.finish(sums[column].sum()));
  }
}

/// With its own copy of `folding`, the compiler can see that no store changes that.
template <MomentSource::Holds kHolds, Repeats kRepeats>
void fold_row(const Folding folding, int row) {
  const MomentRow<kHolds> moments(folding.source, row / folding.rows, row % folding.rows);
  const RowFold<kRepeats> fold(folding, row);
  const int bins = folding.output.bins;
  const auto value_at = [&](int column) {
    return fold.finish(column, fold.read(column), moments[column]);
  };
  if (!folding.ends_place) {
    for (int column = 0; column < bins; ++column)
      fold.keep(column, fold.read(column), moments[column]);
  } else if (folding.projection == Projection::none) {
    for (int column = 0; column < bins; ++column)
      store_value(folding.output, row, column, value_at(column));
  } else {
    // A mean is summed strip by strip, which keeps a long row's sum accurate.
    const RowRange slab = slab_of(folding, row);
    float joined = 0;
    for (int first = slab.first; first < slab.end; first += kStrip) {
      float strip = 0;
      for (int column = first; column < std::min(first + kStrip, slab.end); ++column) {
        strip = project(folding.projection, strip, value_at(column).re);
      }
      joined = project(folding.projection, joined, strip);
    }
    store_projection(folding, row, slab, joined);
  }
}

template <MomentSource::Holds kHolds, Repeats kRepeats>
int edge_of_row(const Folding& folding, int row) {
  const MomentRow<kHolds> moments(folding.source, row / folding.rows, row % folding.rows);
  const RowFold<kRepeats> fold(folding, row);
  int column = 0;
  while (column < folding.output.bins && !fold.reaches_surface(column, moments[column])) ++column;
  return column;
}

float shift_of(const Alignment& alignment) {
  std::array<float, 2 * kMostShift + 3> coefficients{};
  for (int lag = 0; lag < alignment.lags(); ++lag) {
    coefficients[lag] = Correlation(alignment, lag, 0, 1).coefficient();
  }
  return best_shift(alignment, coefficients.data());
}

void search_strip(const PatternSearch& search, int first) {
  const int end = std::min(first + kStrip, search.columns);
  std::array<SegmentSums, kStrip> sums;
  std::array<float, kStrip> least{};
  for (int segment = 0; segment < search.segments; ++segment) {
    const auto line = [&](int i) {
      return search.bins.row<const Complex>(segment * search.segment_lines + i) + first;
    };
    for (int column = 0; column < end - first; ++column)
      sums[column] = SegmentSums(line(0)[column]);
    for (int i = 1; i < search.segment_lines; ++i) {
      for (int column = 0; column < end - first; ++column) sums[column].add(line(i)[column]);
    }
    for (int column = 0; column < end - first; ++column) {
      const Segment found = sums[column].result(search.segment_lines);
      if (segment > 0 && !(found.variance < least[column])) continue;
      least[column] = found.variance;
      search.pattern[first + column] = found.mean;
    }
  }
}

}  // namespace

CpuPasses::CpuPasses(const Layout& layout, ThreadPool& pool, int threads) : pool_(pool) {
  for (int i = 0; i < layout.output_count(); ++i) {
    const OutputShape& shape = layout.outputs[i];
    if (shape.used && shape.second_size > 0) second_ffts_[i].emplace(layout, i, threads);
  }
}

void CpuPasses::align(const Alignment& alignment) {
  for (int column = 0; column < alignment.columns; ++column) smooth_column(alignment, column);
  const float shift = alignment.is_first ? 0 : shift_of(alignment);
  for (int sample = 0; sample < alignment.samples; ++sample) {
    alignment.ramped[sample] = alignment.phasors[sample] * ramp_at(alignment, sample, shift);
  }
}

void CpuPasses::find_pattern(const PatternSearch& search) {
  const int strips = ceil_div(search.columns, kStrip);
  pool_.parallel_for(search.channels * strips, 1, [&](int /*worker*/, int first, int end) {
    for (int i = first; i < end; ++i)
      search_strip(search.of_channel(i / strips), i % strips * kStrip);
  });
}

void CpuPasses::second_fft(const ColumnTransform& transform) {
  second_ffts_[transform.output].value().run(transform, pool_);
}

void CpuPasses::average(const Averaging& averaging) {
  const int strips = ceil_div(averaging.columns, kStrip);
  const int all_strips = averaging.channels * averaging.rows * strips;
  const int chunk = std::max(1, kValuesInChunk / kStrip / averaging.count / averaging.joined);
  with_variant(averaging, [&](auto holds, auto sum) {
    pool_.parallel_for(all_strips, chunk, [&](int /*worker*/, int first, int end) {
      for (int i = first; i < end; ++i) {
        average_strip<decltype(holds)::value, decltype(sum)>(averaging, i / strips,
                                                             i % strips * kStrip);
      }
    });
  });
}

void CpuPasses::find_edges(const Folding& folding) {
  const int chunk = std::max(1, kValuesInChunk / folding.output.bins);
  with_variant(folding, [&](auto holds, auto repeats) {
    pool_.parallel_for(folding.channels * folding.rows, chunk, [&](int, int first, int end) {
      for (int row = first; row < end; ++row) {
        folding.edges[row] =
            edge_of_row<decltype(holds)::value, decltype(repeats)::value>(folding, row);
      }
    });
  });
}

void CpuPasses::fold(const Folding& folding) {
  const int chunk = std::max(1, kValuesInChunk / folding.output.bins);
  with_variant(folding, [&](auto holds, auto repeats) {
    pool_.parallel_for(folding.channels * folding.rows, chunk,
                       [&](int /*worker*/, int first, int end) {
                         for (int row = first; row < end; ++row) {
                           fold_row<decltype(holds)::value, decltype(repeats)::value>(folding, row);
                         }
                       });
  });
}

void CpuPasses::clear(const Picture& picture) {
  std::fill_n(picture.values, static_cast<std::size_t>(picture.rows) * picture.columns,
              std::numeric_limits<float>::quiet_NaN());
}

void CpuPasses::store(const Picture& picture, const Output& output) {
  const float* value = picture.values;
  for (int row = 0; row < picture.rows; ++row) {
    for (int column = 0; column < picture.columns; ++column) {
      store_value(output, row, column, {*value++, 0});
    }
  }
}

}  // namespace spectrad::cpu
