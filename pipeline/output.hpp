// An output as the engines read it, and the last steps of its values: mask, reference, scale, type.
#pragma once

#include "common/base/host_device.hpp"
#include "pipeline/complex.hpp"
#include "pipeline/steps/levels.hpp"
#include "pipeline/view.hpp"
#include "spectrad/values.hpp"

namespace spectrad {

/// The default output, and the named ones.
inline constexpr int kMaxOutputs = 9;

/// What becomes of the frames that are taken at one place.
enum class Repeats { each, mean, deviation, decorrelation };
/// How the powers of several rows, channels or repeats become one.
enum class Statistic { mean, max };
/// How a row's bins become one number.
enum class Projection { none, mean, max };

struct alignas(8) RowRange {
  int first;
  int end;
};

/// The columns that a projection takes. They are cut to those that exist.
struct Slab {
  int first;
  int end;
  bool follows_surface;  ///< If so, they count from each row's surface.
  float surface_power;
};

/// An OutputShape and its OutputTuning, rounded and flat, with the place for one result.
struct Output {
  int first_bin;
  int bins;
  ValueKind value;
  ValueType type;
  Scale scale;
  Quantiser quantiser;
  float mask_power;  ///< A value becomes 0 if the mean power behind it is less.
  float gain;        ///< One over the reference level.
  /// The columns of bins 0 and M/2 if real samples have a reference or a density, and otherwise -1.
  /// Those bins share their tone with no mirror, so they are multiplied by `unmirrored_weight`.
  int dc_column = -1;
  int nyquist_column = -1;
  float unmirrored_weight = 1;
  Slab slab;
  OutputView view;
  const RowRange* rows_of_line;  ///< The scan order. Null if row r shows line r.

  SPECTRAD_HOST_DEVICE int end_bin() const { return first_bin + bins; }

  SPECTRAD_HOST_DEVICE int bin_of(int column, int fft_size) const {
    const int bin = first_bin + column;
    return bin < 0 ? bin + fft_size : bin;
  }

  /// Whether it has no mask and no reference level.
  SPECTRAD_HOST_DEVICE bool keeps_levels() const {
    return mask_power == 0 && gain == 1 && dc_column < 0 && nyquist_column < 0;
  }

  /// Whether it keeps the levels, and has bins and lines in their own order.
  SPECTRAD_HOST_DEVICE bool is_unaltered() const {
    return keeps_levels() && first_bin >= 0 && rows_of_line == nullptr;
  }

  /// Engines have a fast path for such magnitudes.
  SPECTRAD_HOST_DEVICE bool is_plain() const {
    return value == ValueKind::magnitude && is_unaltered();
  }

  SPECTRAD_HOST_DEVICE RowRange rows_showing(int line) const {
    return rows_of_line == nullptr ? RowRange{line, line + 1} : rows_of_line[line];
  }
};

/// Calls `action` with a pointer of a real output's own type to the start of a row.
template <class Action>
SPECTRAD_HOST_DEVICE void with_row(const Output& output, int row, Action action) {
  switch (output.type) {
    case ValueType::u8: return action(output.view.row<std::uint8_t>(row));
    case ValueType::u16: return action(output.view.row<std::uint16_t>(row));
    default: return action(output.view.row<float>(row));
  }
}

/// What an output's `value` makes of a bin, or of the mean of several. `power` is their mean power,
/// and `quantity` their mean, or for Doppler the mean product of neighbours. A real value is in
/// `re`.
SPECTRAD_HOST_DEVICE Complex value_of(ValueKind kind, float power, Complex quantity) {
  if (kind == ValueKind::magnitude) return {square_root(power), 0};
  return kind == ValueKind::complex ? quantity : Complex{angle_of(quantity), 0};
}

/// Applies what differs from bin to bin, and so must come before a projection: the mask, and the
/// higher reference level of bins 0 and M/2.
SPECTRAD_HOST_DEVICE Complex weighted(const Output& output, int column, float power,
                                      Complex value) {
  if (power < output.mask_power) return {0, 0};
  const bool is_unmirrored = column == output.dc_column || column == output.nyquist_column;
  return (is_unmirrored ? output.unmirrored_weight : 1.0F) * value;
}

/// Applies gain, scale and type to a linear value, and writes it.
SPECTRAD_HOST_DEVICE void store_value(const Output& output, int row, int column, Complex value) {
  if (output.type == ValueType::c64) {
    output.view.row<Complex>(row)[column] = output.gain * value;
    return;
  }
  const float linear = output.gain * value.re;
  const float level = output.scale == Scale::db ? decibels(linear) : linear;
  with_row(output, row, [&](auto* values) {
    values[column] = output.quantiser.convert<std::remove_pointer_t<decltype(values)>>(level);
  });
}

/// The whole way from one bin to its column, in an output that combines nothing.
SPECTRAD_HOST_DEVICE void store_bin(const Output& output, int row, int column, Complex bin) {
  const float power = power_of(bin);
  store_value(output, row, column,
              weighted(output, column, power, value_of(output.value, power, bin)));
}

}  // namespace spectrad
