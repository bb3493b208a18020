#pragma once

#include <string_view>

#include "pipeline/curves.hpp"

namespace spectrad::config {

/// The numbers in a column or a row of text, as numpy, MATLAB or a spreadsheet saves it, without
/// any header or index. Throws an Error rather than guess.
Curve parse_curve_text(std::string_view text);

}  // namespace spectrad::config
