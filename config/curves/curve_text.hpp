#pragma once

#include <string_view>

#include "config/curves/curve_request.hpp"
#include "pipeline/steps/curve.hpp"

namespace spectrad::config {

/// Drops a byte order mark and any NULs, and turns UTF-16 into UTF-8. Numbers, separators and code
/// are ASCII, so UTF-8, Latin-1 and their kin all stay as they are.
std::string decode_text(std::string_view bytes);

/// Reads a curve as NumPy, MATLAB, a spreadsheet or a spectrometer's program saves it.
///
/// Lines are cut into cells (curve_cells). The table is the longest run of rows of one width that
/// hold numbers, or else one long row (curve_table). The curve is the column that was asked for, or
/// the only column of numbers beside an index (curve_column). It must have an accepted length and a
/// finite number in every cell, and no comma or point in it may mean two things (curve_marks).
/// Anything else is an Error that names the line. A table may instead have a column for each of the
/// request's channels, and then gives as many curves.
std::vector<Curve> parse_curve_text(std::string_view bytes, const CurveRequest& request);

}  // namespace spectrad::config
