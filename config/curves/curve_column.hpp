// Chooses a table's column of values, and judges the commas and points in its numbers.
#pragma once

#include "config/curves/curve_cells.hpp"
#include "config/curves/curve_request.hpp"

namespace spectrad::config {

// Refuses numbers in which a comma or a point could mean two things.

/// Whether any number in the rows has this decimal mark.
bool uses_mark(const std::vector<TableRow>& rows, char mark);

/// Refuses a cell such as "5 1", which is what cutting "0,5 1,5" at its commas leaves.
void refuse_mixed_separators(const TableCell& cell);

/// Refuses a curve whose `cells` mix decimal commas and points, or may have thousands separators.
/// `rows` are those in which the cells lie, whose other numbers may settle what a mark means.
void refuse_ambiguous_marks(const std::vector<TableCell>& cells, const std::vector<TableRow>& rows,
                            const std::optional<CountRange>& counts);

// Chooses the columns of a table that hold the curves.

/// Returns the cells of each column that the request names. With none named, the table must have
/// one column of numbers, or one for each channel, beside any words and a leading index. `lines`
/// are those of the whole file.
std::vector<std::vector<TableCell>> choose_columns(const std::vector<TableRow>& table,
                                                   const std::vector<TextLine>& lines,
                                                   const CurveRequest& request);

/// Throws an Error that names the first cell that is no finite number, and its line.
void refuse_bad_cells(const std::vector<TableCell>& cells);

}  // namespace spectrad::config
