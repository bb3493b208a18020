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

/// Rows in scan order, of one output's columns.
struct MomentSource {
  enum class Holds { magnitudes, complex_bins, moments };

  Holds holds;
  InputView view;                    ///< It starts at the output's first bin.
  const int* line_of_row = nullptr;  ///< Null if row r is the view's row r.
  const Complex* pattern = nullptr;  ///< To subtract from complex bins, or null.
  bool doppler = false;
};

/// One row of a MomentSource.
template <MomentSource::Holds kHolds>
class MomentRow {
 public:
  SPECTRAD_HOST_DEVICE MomentRow(const MomentSource& source, int row)
      : line_(source.line_of_row == nullptr ? row : source.line_of_row[row]), source_(source) {}

  SPECTRAD_HOST_DEVICE Moments operator[](int column) const {
    if constexpr (kHolds == MomentSource::Holds::magnitudes) {
      const float level = source_.view.row<const float>(line_)[column];
      return {level * level, 0, 0};
    } else if constexpr (kHolds == MomentSource::Holds::moments) {
      return source_.view.row<const Moments>(line_)[column];
    } else {
      const Complex bin = bin_of(line_, column);
      Complex quantity = bin;
      // The neighbour is the line that came before, whichever way the scanner ran.
      if (source_.doppler) {
        quantity = line_ == 0 ? Complex{0, 0} : bin * conjugate(bin_of(line_ - 1, column));
      }
      return {power_of(bin), quantity.re, quantity.im};
    }
  }

 private:
  SPECTRAD_HOST_DEVICE Complex bin_of(int line, int column) const {
    const Complex bin = source_.view.row<const Complex>(line)[column];
    return source_.pattern == nullptr ? bin : bin - source_.pattern[column];
  }

  int line_;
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

/// Each `count` neighbouring rows of the source become one row of `means`.
struct Averaging {
  MomentSource source;
  int rows;  ///< The rows of `means`.
  int columns;
  int count;
  Moments* means;
};

}  // namespace spectrad
