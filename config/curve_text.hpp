#pragma once

#include <string_view>

#include "pipeline/curves.hpp"

namespace spectrad::config {

/// Reads a column or a row of numbers, as NumPy, MATLAB or a spreadsheet saves it, and drops any
/// header or index. Throws an Error rather than guess.
Curve parse_curve_text(std::string_view text);

}  // namespace spectrad::config
