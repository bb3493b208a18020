#pragma once

#include "pipeline/curves.hpp"

namespace spectrad {

/// The simulated instrument's faults, as the curves that correct them. An empty one is no fault.
struct Optics {
  Curve positions;  ///< Of a spectrometer that is not linear in wavenumber. They must rise.
  Curve phase;      ///< Of dispersion.
};

}  // namespace spectrad
