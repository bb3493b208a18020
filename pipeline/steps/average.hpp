// What is averaged over rows and repeats, and the three places that it can be read from.
#pragma once

#include <type_traits>

#include "pipeline/output.hpp"

namespace spectrad {

/// One bin of one row, or the mean of several. value_of() finishes it.
struct Moments {
  float power;
  float re;  ///< With `im`, the bin itself, or for Doppler its product with its neighbour's
             ///< conjugate.
  float im;
};

SPECTRAD_HOST_DEVICE Moments operator+(Moments a, Moments b) {
  return {a.power + b.power, a.re + b.re, a.im + b.im};
}

SPECTRAD_HOST_DEVICE Moments operator-(Moments a, Moments b) {
  return {a.power - b.power, a.re - b.re, a.im - b.im};
}

SPECTRAD_HOST_DEVICE Moments operator*(float weight, Moments a) {
  return {weight * a.power, weight * a.re, weight * a.im};
}

/// Which lines are behind each row of an average, if the first `absent` lines are not there.
struct RowLines {
  int count;
  int absent;

  SPECTRAD_HOST_DEVICE int first(int row) const { return (row + 1) * count - present(row); }
  SPECTRAD_HOST_DEVICE int present(int row) const {
    const int lines = (row + 1) * count - absent;
    return lines < 0 ? 0 : lines < count ? lines : count;
  }
};

/// Rows in scan order, of one output's columns.
struct MomentSource {
  enum class Holds { magnitudes, complex_bins, moments };

  Holds holds;
  InputView view;                    ///< It starts at the output's first bin.
  int channel_rows = 0;              ///< From one channel's first row to the next one's.
  int absent = 0;                    ///< So many of each channel's first rows are not there.
  const int* line_of_row = nullptr;  ///< Null if row r is the view's row r.
  const Complex* pattern =
      nullptr;  ///< To subtract from complex bins, or null. It has the view's pitch.
  bool doppler = false;
};

/// One row of a MomentSource.
template <MomentSource::Holds kHolds>
class MomentRow {
 public:
  SPECTRAD_HOST_DEVICE MomentRow(const MomentSource& source, int channel, int row)
      : line_(source.line_of_row == nullptr ? row : source.line_of_row[row]),
        channel_(channel),
        view_(source.view.from_row(channel * source.channel_rows)),
        source_(source) {}

  SPECTRAD_HOST_DEVICE Moments operator[](int column) const {
    if constexpr (kHolds == MomentSource::Holds::magnitudes) {
      const float level = view_.row<const float>(line_)[column];
      return {level * level, 0, 0};
    } else if constexpr (kHolds == MomentSource::Holds::moments) {
      return view_.row<const Moments>(line_)[column];
    } else {
      const Complex bin = bin_of(line_, column);
      Complex quantity = bin;
      // The neighbour is the line that came before, whichever way the scanner ran.
      if (source_.doppler && line_ >= source_.absent) {
        quantity =
            line_ == source_.absent ? Complex{0, 0} : bin * conjugate(bin_of(line_ - 1, column));
      }
      return {power_of(bin), quantity.re, quantity.im};
    }
  }

 private:
  SPECTRAD_HOST_DEVICE Complex bin_of(int line, int column) const {
    const Complex bin = view_.row<const Complex>(line)[column];
    if (source_.pattern == nullptr) return bin;
    return bin - source_.pattern[channel_ * (view_.pitch / sizeof(Complex)) + column];
  }

  int line_;
  int channel_;
  InputView view_;
  const MomentSource& source_;
};

/// Calls `action` with what the source holds as a compile-time constant.
template <class Action>
void with_holding(const MomentSource& source, Action action) {
  using Holds = MomentSource::Holds;
  switch (source.holds) {
    case Holds::magnitudes: return action(std::integral_constant<Holds, Holds::magnitudes>{});
    case Holds::complex_bins: return action(std::integral_constant<Holds, Holds::complex_bins>{});
    case Holds::moments: return action(std::integral_constant<Holds, Holds::moments>{});
  }
}

/// Each `count` neighbouring rows of `joined` neighbouring channels become one row of `means`.
struct Averaging {
  MomentSource source;
  int channels;  ///< Of `means`, which has one channel's rows after another's.
  int rows;      ///< Of each of those channels.
  int columns;
  int count;
  int joined;
  Statistic statistic;
  Moments* means;
  Output output;  ///< If it has a view, no step follows, and the means are finished into that.
};

/// `row` counts through all channels.
SPECTRAD_HOST_DEVICE void store_mean(const Averaging& averaging, int row, int column,
                                     Moments mean) {
  const Output& output = averaging.output;
  if (output.view.data == nullptr) {
    averaging.means[std::size_t{1} * row * averaging.columns + column] = mean;
    return;
  }
  const Complex value = value_of(output.value, mean.power, {mean.re, mean.im});
  store_value(output, row, column, weighted(output, column, mean.power, value));
}

/// The source's rows that go into one row of means.
template <MomentSource::Holds kHolds>
class AveragedRows {
 public:
  /// `row` counts through all channels.
  SPECTRAD_HOST_DEVICE AveragedRows(const Averaging& averaging, int row)
      : averaging_(averaging), first_channel_(row / averaging.rows * averaging.joined) {
    const RowLines lines{averaging.count, averaging.source.absent};
    first_ = lines.first(row % averaging.rows);
    present_ = lines.present(row % averaging.rows);
  }

  SPECTRAD_HOST_DEVICE int size() const { return present_ * averaging_.joined; }

  SPECTRAD_HOST_DEVICE MomentRow<kHolds> operator[](int i) const {
    const int channel = averaging_.joined == 1 ? 0 : i / present_;
    return {averaging_.source, first_channel_ + channel, first_ + i - channel * present_};
  }

  /// Takes the rows' sum, or their highest power.
  SPECTRAD_HOST_DEVICE Moments finish(Moments sum) const {
    if (present_ == 0) return not_a_number() * sum;
    return averaging_.statistic == Statistic::max ? sum : 1.0F / size() * sum;
  }

 private:
  const Averaging& averaging_;
  int first_channel_;
  int first_;
  int present_;
};

/// It stands in for a sum under Statistic::max.
class HighestPower {
 public:
  SPECTRAD_HOST_DEVICE void add(Moments term) { power_ = higher_of(power_, term.power); }
  SPECTRAD_HOST_DEVICE Moments sum() const { return {power_, 0, 0}; }

 private:
  float power_ = 0;
};

}  // namespace spectrad
