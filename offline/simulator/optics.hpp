#pragma once

#include "pipeline/curves.hpp"

namespace spectrad {

/// The simulated instrument's aberrations, as the curves that correct them. An empty curve means
/// none.
struct Optics {
  Curve positions;  ///< They undo a spectrometer that is not linear in wavenumber, and must rise.
  Curve phase;      ///< It undoes the dispersion.
};

}  // namespace spectrad
