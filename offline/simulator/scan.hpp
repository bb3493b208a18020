#pragma once

#include <cstdint>
#include <vector>

#include "offline/simulator/optics.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// Returns the spectra along one period of a layered sample, line after line, in 12-bit counts with
/// room left for noise. I/Q values are centred on zero.
std::vector<std::int16_t> simulate_scan(const FrameShape& frame, const Optics& optics);

}  // namespace spectrad
