// An output as the engines read it: what becomes of a line's spectrum.
#pragma once

#include "pipeline/levels.hpp"
#include "pipeline/per_output.hpp"
#include "pipeline/view.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

/// An OutputShape and its OutputTuning, rounded and flat, with the place for one result.
struct Output {
  int first_bin;
  int columns;
  ValueType type;
  Scale scale;
  Quantiser quantiser;
  OutputView view;

  SPECTRAD_HOST_DEVICE int end_bin() const { return first_bin + columns; }
};

using Outputs = PerOutput<Output>;

/// Calls `action` with a pointer of the output's own type to the start of a row.
template <class Action>
SPECTRAD_HOST_DEVICE void with_row(const Output& output, int row, Action action) {
  switch (output.type) {
    case ValueType::u8: return action(output.view.row<std::uint8_t>(row));
    case ValueType::u16: return action(output.view.row<std::uint16_t>(row));
    default: return action(output.view.row<float>(row));
  }
}

}  // namespace spectrad
