// With scan.register, a frame is transformed more than once. The layout's own job gives the outputs
// that combine repeats, under a ramp. Ordinary jobs at its side give all else.
#pragma once

#include <vector>

#include "pipeline/tables.hpp"

namespace spectrad {

/// The first side job gives the frame's profile. The second exists if any output does not combine
/// repeats, and gives those outputs, which must not move.
enum Side { kProfileSide, kStillSide };

/// There are none unless the layout registers().
std::vector<Layout> side_layouts(const Layout& layout);
Tuning side_tuning(Side side, Tuning tuning);

/// Returns the layout with the outputs of its side jobs out of use.
Layout without_side_outputs(Layout layout);

/// Whether real samples are registered for outputs that keep bins of both halves of the spectrum.
/// The two halves move in opposite directions, so a ramp can be right for only one: the lower.
bool registers_both_halves(const Layout& layout);

}  // namespace spectrad
