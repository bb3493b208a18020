#include "config/curves/curve_table.hpp"

#include <algorithm>
#include <map>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "pipeline/steps/curve.hpp"

namespace spectrad::config {
namespace {

using RowIterator = std::vector<TableRow>::const_iterator;

struct RowRun {
  std::size_t size() const { return end - begin; }

  RowIterator begin;
  RowIterator end;
};

/// Empty cells at the end, and notes that only some rows have, do not change a table's width.
bool are_of_one_width(const TableRow& a, const TableRow& b) {
  return a.cells.size() == b.cells.size() || a.fields == b.fields || a.numbers_end == b.numbers_end;
}

/// Returns the runs of rows of one width that hold numbers, the longest first.
std::vector<RowRun> runs_of_numbers(const std::vector<TableRow>& rows) {
  std::vector<RowRun> runs;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    if (row->numbers_end == 0) continue;
    if (runs.empty() || runs.back().end != row || !are_of_one_width(*(row - 1), *row)) {
      runs.push_back({row, row});
    }
    ++runs.back().end;
  }
  std::sort(runs.begin(), runs.end(), [](const RowRun& a, const RowRun& b) {
    return a.size() != b.size() ? a.size() > b.size() : a.begin < b.begin;
  });
  return runs;
}

/// What most rows of a run look like.
class UsualRow {
 public:
  explicit UsualRow(const RowRun& run) : may_be_split_(could_be_one_number(run.begin->text)) {
    std::map<std::size_t, std::size_t> widths;
    std::map<std::size_t, std::size_t> numbers;
    for (auto row = run.begin; row != run.end; ++row) {
      ++widths[row->cells.size()];
      for (std::size_t column = 0; column < row->numbers_end; ++column) {
        if (row->has_number(column)) ++numbers[column];
      }
    }
    width_ = std::max_element(widths.begin(), widths.end(), [](const auto& a, const auto& b) {
               return a.second < b.second;
             })->first;
    for (const auto& [column, count] : numbers) {
      if (2 * count >= run.size()) number_columns_.push_back(column);
    }
  }

  bool matches(const TableRow& row) const { return has_width_of(row) && !bad_cell(row); }

  /// Whether the row differs only by missing values or by a note, unlike a heading or a fact.
  bool resembles(const TableRow& row) const {
    if (row.separator == ' ' && !has_width_of(row)) return false;
    return std::all_of(number_columns_.begin(), number_columns_.end(), [&](std::size_t column) {
      const TableCell cell = row.at(column);
      return cell.number || cell.text.empty() || cell.marks_no_value();
    });
  }

  /// Whether the row belongs to the table, and says that a value is missing.
  bool lacks_value(const TableRow& row) const {
    const auto cell = bad_cell(row);
    return cell && cell->marks_no_value() && has_width_of(row) && resembles(row);
  }

  /// Whether the row could belong to the table, with a mistyped number.
  bool could_be_mistyped(const TableRow& row) const {
    const auto cell = bad_cell(row);
    return row.numbers_end > 0 || (cell && cell->text.find_first_of("0123456789") < 2);
  }

  std::string describe_difference(const TableRow& row) const {
    if (const auto cell = bad_cell(row); cell && has_width_of(row)) return describe_bad_cell(*cell);
    const bool may_be_split =
        width_ == 1 ? could_be_one_number(row.text) : may_be_split_ && row.cells.size() == 1;
    return fmt::format(
        "line {} has {} cell{} where the table has {}: {}{}", row.line, row.cells.size(),
        row.cells.size() == 1 ? "" : "s", width_, in_quotes(row.text),
        may_be_split ? fmt::format(" (if there are decimal commas, {})", kUseDecimalPoints) : "");
  }

 private:
  bool has_width_of(const TableRow& row) const { return row.cells.size() == width_; }

  std::optional<TableCell> bad_cell(const TableRow& row) const {
    for (const std::size_t column : number_columns_) {
      if (!row.has_number(column)) return row.at(column);
    }
    return std::nullopt;
  }

  bool may_be_split_;  ///< Whether two cells may be the halves of a number such as 0,5.
  std::size_t width_ = 0;
  std::vector<std::size_t> number_columns_;
};

/// Headings and facts may hold numbers too, and so join a run at its ends. A row there that could
/// be either is kept if that gives the table an accepted length.
RowRun without_headings(const RowRun& run, const UsualRow& usual, const CurveLength& length) {
  RowRun core = run;
  while (core.size() > 0 && !usual.matches(*core.begin)) ++core.begin;
  while (core.size() > 0 && !usual.matches(*(core.end - 1))) --core.end;
  if (core.size() == 0) return run;
  RowRun wide = core;
  while (wide.begin != run.begin && usual.resembles(*(wide.begin - 1))) --wide.begin;
  while (wide.end != run.end && usual.resembles(*wide.end)) ++wide.end;
  for (const std::size_t wanted : {length.full, length.cropped}) {
    for (const RowRun& choice : {wide, {core.begin, wide.end}, {wide.begin, core.end}, core}) {
      if (choice.size() == wanted) return choice;
    }
  }
  return wide;
}

/// The row next to one end of a table, and how many rows like the table's follow beyond it.
struct Neighbour {
  const TableRow* row;
  std::size_t beyond;
};

std::vector<Neighbour> neighbours_of(const RowRun& table, const std::vector<TableRow>& rows,
                                     const UsualRow& usual) {
  std::vector<Neighbour> neighbours;
  const auto add = [&](const auto& next, const auto& last) {
    if (next == last) return;
    const auto stop =
        std::find_if(next + 1, last, [&](const TableRow& row) { return !usual.matches(row); });
    neighbours.push_back({&*next, static_cast<std::size_t>(stop - next - 1)});
  };
  add(std::make_reverse_iterator(table.begin), rows.rend());
  add(table.end, rows.end());
  return neighbours;
}

/// A bad row ends a run, and what is left must not pass for a whole table.
void check_table_length(const RowRun& table, const std::vector<TableRow>& rows,
                        const UsualRow& usual, const CurveLength& length) {
  std::string hints;
  for (const auto& [row, beyond] : neighbours_of(table, rows, usual)) {
    const bool completes_table = table.size() + 1 + beyond == length.full;
    // A word such as "error" above a whole curve is its heading.
    const bool is_heading = table.size() == length.full && row->line < table.begin->line &&
                            row->numbers_end == 0 && row->text.find('#') == std::string::npos;
    if ((usual.lacks_value(*row) && !is_heading) ||
        (completes_table && (beyond > 0 || usual.could_be_mistyped(*row)))) {
      throw bad_settings("{}", usual.describe_difference(*row));
    }
    if (table.size() < length.full) hints += "; " + usual.describe_difference(*row);
  }
  if (length.accepts(table.size())) return;
  if (table.size() == length.full + 1) hints = ". If the first is a header, make it a word";
  throw bad_settings("it has {} values, but {}. They are on lines {} to {}{}", table.size(),
                     length.reason, table.begin->line, (table.end - 1)->line, hints);
}

Curve numbers_in_row(const TableRow& row) {
  Curve numbers;
  for (const TableCell& cell : row.cells) {
    if (cell.number) numbers.push_back(*cell.number);
  }
  return numbers;
}

}  // namespace

std::vector<TableRow> find_table(const std::vector<TableRow>& rows, const CurveLength& length) {
  if (rows.empty()) throw bad_settings("it has no numbers");
  const std::vector<RowRun> runs = runs_of_numbers(rows);
  if (runs.empty()) {
    throw bad_settings("it has no numbers; {}",
                       describe_bad_cell(rows[rows.size() / 2].cells.back()));
  }
  const UsualRow usual(runs[0]);
  const RowRun table = without_headings(runs[0], usual, length);
  check_table_length(table, rows, usual, length);
  if (runs.size() > 1 &&
      without_headings(runs[1], UsualRow(runs[1]), length).size() == table.size()) {
    throw bad_settings("it has two tables of {} rows, at lines {} and {}; save one by itself",
                       table.size(), table.begin->line, runs[1].begin->line);
  }
  return {table.begin, table.end};
}

bool runs_across(const std::vector<TableRow>& rows, const CurveLength& length) {
  const std::vector<RowRun> runs = runs_of_numbers(rows);
  if (runs.empty() || runs[0].size() >= length.full) return false;
  const std::size_t height = runs[0].size();
  std::size_t width = 0;
  for (const TableRow& row : rows) width = std::max(width, row.numbers_end);
  if (height >= length.cropped) return width >= length.full;
  return width > height && width >= std::min(length.cropped, rows.size());
}

TableRow find_long_row(const std::vector<TableRow>& rows, const CurveLength& length) {
  std::size_t longest = 0;
  for (const TableRow& row : rows) longest = std::max(longest, numbers_in_row(row).size());
  std::vector<RowIterator> found;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    // The rows of an index and its values may differ by a label, or by a few bad cells.
    if (2 * numbers_in_row(*row).size() > longest) found.push_back(row);
  }
  const RowIterator values = found.back();
  auto first = values->cells.begin();
  while (first->text.empty()) ++first;
  const std::size_t column = first - values->cells.begin();

  // pandas writes a row's number before it, and leaves the heading above that number empty.
  const bool fits_without_first = length.accepts(values->cells.end() - first - 1);
  const bool is_under_gap = fits_without_first && first->number && values != rows.begin() &&
                            (values - 1)->at(column).text.empty() &&
                            (values - 1)->cells.size() == values->cells.size();
  const bool has_index = found.size() == 2 && is_index(numbers_in_row(*found[0]));
  if (found.size() > (has_index || is_under_gap ? 2U : 1U)) {
    throw bad_settings(
        "it has {} rows of about {} values, from line {}, and {}; expected one row or one column. "
        "A background may also have a column for each channel",
        found.size(), longest, found[0]->line, length.reason);
  }
  const bool is_label = has_index ? !found[0]->has_number(column)
                                  : is_under_gap || (!first->number && !first->marks_no_value());
  if (is_label && fits_without_first) ++first;
  TableRow row = *values;
  row.cells.assign(first, values->cells.end());
  return row;
}

}  // namespace spectrad::config
