#include "config/curves/curve_column.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <set>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad::config {

namespace {

/// Whether the cell is a number whose last mark is this one. That includes the comma of 1.234,5.
bool has_mark(const TableCell& cell, char mark) {
  const std::size_t last = cell.text.find_last_of(",.");
  return last != std::string::npos && cell.text[last] == mark &&
         (cell.number || cell.has_thousands_separator());
}

/// Whether the cell's mark could separate thousands, as in 12,345.
bool could_be_thousands(const TableCell& cell) {
  const std::string digits = boost::trim_left_copy_if(cell.text, boost::is_any_of("+-"));
  const std::size_t mark = digits.find_first_of(",.");
  return mark >= 1 && mark <= 3 && digits[0] != '0' && digits.size() == mark + 4 &&
         digits.find_first_not_of("0123456789", mark + 1) == std::string::npos;
}

template <class Predicate>
bool any_cell(const std::vector<TableRow>& rows, Predicate predicate) {
  return std::any_of(rows.begin(), rows.end(), [&](const TableRow& row) {
    return std::any_of(row.cells.begin(), row.cells.end(), predicate);
  });
}

/// Does nothing unless every `mark` in the cells could separate thousands.
void refuse_thousands(const std::vector<TableCell>& cells, const std::vector<TableRow>& rows,
                      const std::optional<CountRange>& counts, const TableCell& first, char mark) {
  const auto is_marked = [&](const TableCell& cell) { return has_mark(cell, mark); };
  const auto is_decimal = [&](const TableCell& cell) {
    return is_marked(cell) && !could_be_thousands(cell);
  };
  if (std::any_of(cells.begin(), cells.end(), is_decimal)) return;

  // A format with three decimals would give every number a mark.
  const bool some_lack_mark = !std::all_of(cells.begin(), cells.end(), is_marked);
  // Most programs write decimal points, but semicolons come from the countries that write 2.048.
  const bool is_suspect = mark == ',' || rows[rows.size() / 2].separator == ';';
  const char* const name = mark == ',' ? "comma" : "point";
  if (uses_mark(rows, mark == ',' ? '.' : ',') || (is_suspect && some_lack_mark)) {
    throw bad_settings("line {}: {} has a decimal {} or a thousands separator; {}", first.line,
                       in_quotes(first.text), name, kUseDecimalPoints);
  }

  if (!counts || !(is_suspect || some_lack_mark) || any_cell(rows, is_decimal)) return;
  const bool fit_as_thousands = std::all_of(cells.begin(), cells.end(), [&](const TableCell& cell) {
    const double count = cell.number.value_or(0) * (is_marked(cell) ? 1000 : 1);
    return count >= counts->lowest - 0.5 && count <= counts->highest + 0.5;
  });
  if (!fit_as_thousands) return;
  throw bad_settings(
      "line {}: {} may have a thousands separator or a decimal {}, and the values fit frame.format "
      "either way. Save whole counts with no separator, or fractions with two or four decimals",
      first.line, in_quotes(first.text), name);
}

}  // namespace

bool uses_mark(const std::vector<TableRow>& rows, char mark) {
  return any_cell(rows, [&](const TableCell& cell) { return has_mark(cell, mark); });
}

void refuse_mixed_separators(const TableCell& cell) {
  std::vector<std::string> parts;
  boost::split(parts, cell.text, boost::is_any_of(" \t;"), boost::token_compress_on);
  if (parts.size() == 2 && std::all_of(parts.begin(), parts.end(), parse_number)) {
    throw bad_settings(
        "line {}: {} is not a number; if there are decimal commas or thousands separators, {}",
        cell.line, in_quotes(cell.text), kUseDecimalPoints);
  }
}

void refuse_ambiguous_marks(const std::vector<TableCell>& cells, const std::vector<TableRow>& rows,
                            const std::optional<CountRange>& counts) {
  const auto first_with = [&](char mark) {
    return std::find_if(cells.begin(), cells.end(),
                        [&](const TableCell& cell) { return has_mark(cell, mark); });
  };
  const auto comma = first_with(',');
  const auto point = first_with('.');
  if (comma != cells.end()) refuse_thousands(cells, rows, counts, *comma, ',');
  if (point != cells.end()) refuse_thousands(cells, rows, counts, *point, '.');
  if (comma != cells.end() && point != cells.end()) {
    throw bad_settings("line {}: {} has a decimal comma, but {} on line {} has a point; {}",
                       comma->line, in_quotes(comma->text), in_quotes(point->text), point->line,
                       kUseDecimalPoints);
  }
}

namespace {

constexpr std::size_t kMaxColumnsListed = 20;

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// A table's columns and their headings.
class Columns {
 public:
  Columns(const std::vector<TableRow>& table, const std::vector<TextLine>& lines) : table_(table) {
    std::set<std::size_t> widths;
    std::size_t filled = 0;
    for (const TableRow& row : table) {
      widths.insert(row.fields);
      filled = std::max(filled, row.cells.size());
      for (std::size_t column = 0; column < row.numbers_end; ++column) {
        if (row.has_number(column)) with_numbers_.insert(column);
      }
    }
    widths.insert(filled);
    count_ = *widths.rbegin();
    // Headings come from the lines as they are, since NumPy and MATLAB write them as comments.
    std::size_t total = 0;
    for (const TextLine& line : lines) {
      if (line.number >= table.front().line) break;
      const std::string_view text = without_empty_end(line.text);
      const std::size_t start = boost::starts_with(text, "% ") ? 2 : text.find_first_not_of('#');
      auto cells = split_cells(text.substr(std::min(start, text.size())),
                               count_ == 1 ? '\n' : separator(), total);
      const auto empty_end =
          std::count(line.text.begin() + text.size(), line.text.end(), separator());
      if (widths.count(cells.size()) != 0 || widths.count(cells.size() + empty_end) != 0) {
        headings_.push_back({text, std::move(cells)});
      }
    }
    std::reverse(headings_.begin(), headings_.end());
  }

  char separator() const { return table_[table_.size() / 2].separator; }

  std::vector<TableCell> cells_of(std::size_t column) const {
    std::vector<TableCell> cells;
    cells.reserve(table_.size());
    for (const TableRow& row : table_) cells.push_back(row.at(column));
    return cells;
  }

  std::size_t find(const std::string& name) const {
    const auto number = is_all_digits(name) ? parse_number(name) : std::nullopt;
    if (number && *number < static_cast<double>(count_)) return static_cast<std::size_t>(*number);
    for (const bool any_case : {false, true}) {
      const auto matches = [&](const std::string& cell) {
        return any_case ? boost::iequals(cell, name) : cell == name;
      };
      for (const Heading& row : headings_) {
        if (std::count_if(row.cells.begin(), row.cells.end(), matches) > 1) {
          throw bad_settings("several columns are headed {}; give the number of one: {}",
                             in_quotes(name), list());
        }
        const auto found = std::find_if(row.cells.begin(), row.cells.end(), matches);
        if (found != row.cells.end()) return found - row.cells.begin();
      }
    }
    throw bad_settings("it has no column {}; its columns of numbers are {}", in_quotes(name),
                       list());
  }

  /// Returns the only column of values, or else one for each channel.
  std::vector<std::size_t> find_values(std::size_t channels) const {
    refuse_lone_decimal_commas(channels);
    std::vector<std::size_t> values(with_numbers_.begin(), with_numbers_.end());
    const std::size_t first = values.front();
    if (is_index_column(first)) {
      if (values.size() == 1) return {beside_index(first)};
      refuse_bad_cells(cells_of(first));
      values.erase(values.begin());
    }
    if (values.size() == 1) return values;
    if (values.size() != channels) {
      const bool may_be_split = separator() == ',' && !uses_mark(table_, '.');
      throw bad_settings("it has several columns of numbers: {}. {}{}", list(),
                         how_to_choose(values.front(), channels),
                         may_be_split ? ". Or are there decimal commas?" : "");
    }
    refuse_axis_among(values);
    return values;
  }

  /// Between commas, 12,05 and 1,074.5 are two cells each, but the 0 shows that they are halves.
  void refuse_half_of_number(std::size_t column) const {
    if (separator() != ',' || has_heading_for_each()) return;
    for (const std::size_t right : {column, column + 1}) {
      if (right == 0 || is_index_column(right - 1)) continue;
      for (const TableRow& row : table_) {
        const TableCell cell = row.at(right);
        const bool has_leading_zero = cell.number && cell.text.size() > 1 && cell.text[0] == '0' &&
                                      is_all_digits(cell.text.substr(1, 1));
        const std::string whole = row.at(right - 1).text + "," + cell.text;
        if (!has_leading_zero || !could_be_one_number(whole.substr(0, whole.rfind('.')))) continue;
        throw bad_settings(
            "line {}: {} looks like one number with a decimal comma or a thousands separator; {}. "
            "If these are two columns, add a header such as a,b",
            row.line, in_quotes(whole), kUseDecimalPoints);
      }
    }
  }

 private:
  struct Heading {
    std::string_view line;
    std::vector<std::string> cells;
  };

  static std::string how_to_choose(std::size_t example, std::size_t channels) {
    return fmt::format(
        "Choose one by its heading or number, as in {{path: FILE, column: {}}}{}", example,
        channels == 1 ? ""
                      : fmt::format(", or list one for each of the {} in frame.channels, as in "
                                    "{{path: FILE, column: [A, B]}}",
                                    channels));
  }

  /// The values that belong beside an index must not be skipped as words.
  std::size_t beside_index(std::size_t index) const {
    if (!table_.front().at(index + 1).text.empty()) return index + 1;
    if (const std::string name = heading_of(index + 1); !name.empty()) {
      throw bad_settings("it has an index, but the column {} is empty", in_quotes(name));
    }
    return index;
  }

  /// Whether the column only rises or only falls. Bad cells are passed over, to be named
  /// afterwards.
  bool is_monotonic(std::size_t column) const {
    std::vector<double> numbers;
    for (const TableRow& row : table_) {
      if (const auto number = row.at(column).number) numbers.push_back(*number);
    }
    return std::adjacent_find(numbers.begin(), numbers.end(), std::less_equal<>()) ==
               numbers.end() ||
           std::adjacent_find(numbers.begin(), numbers.end(), std::greater_equal<>()) ==
               numbers.end();
  }

  /// A spectrometer saves its wavelengths beside its counts, which must not pass for two channels.
  void refuse_axis_among(const std::vector<std::size_t>& columns) const {
    const auto is_axis = [&](std::size_t column) { return is_monotonic(column); };
    const auto axis = std::find_if(columns.begin(), columns.end(), is_axis);
    const auto other = std::find_if_not(columns.begin(), columns.end(), is_axis);
    if (axis == columns.end() || other == columns.end()) return;
    throw bad_settings(
        "column {} only rises or falls, so it may be wavelengths or pixels, and no channel's "
        "values. Its columns of numbers are {}. {}",
        *axis, list(), how_to_choose(*other, columns.size()));
  }

  bool has_heading_for_each() const {
    return !headings_.empty() && headings_.front().cells.size() == count_;
  }

  /// Whether the column counts from 0 or 1. Bad cells are passed over, to be named afterwards.
  bool is_index_column(std::size_t column) const {
    for (const double first : {0, 1}) {
      std::size_t row = 0;
      while (row < table_.size() &&
             (!table_[row].has_number(column) ||
              *table_[row].cells[column].number == first + static_cast<double>(row))) {
        ++row;
      }
      if (row == table_.size()) return true;
    }
    return false;
  }

  /// Joins the column's two nearest headings, which are often a name and a unit.
  std::string heading_of(std::size_t column) const {
    std::vector<std::string> names;
    for (std::size_t row = std::min<std::size_t>(2, headings_.size()); row-- > 0;) {
      const auto& cells = headings_[row].cells;
      if (column < cells.size() && !cells[column].empty()) names.push_back(cells[column]);
    }
    return boost::join(names, "', '");
  }

  std::string list() const {
    std::vector<std::string> entries;
    for (const std::size_t column : with_numbers_) {
      if (entries.size() == kMaxColumnsListed) return boost::join(entries, ", ") + " and more";
      const std::string name = heading_of(column);
      entries.push_back(fmt::format("{} ({}from {})", column,
                                    name.empty() ? "" : in_quotes(name) + ", ",
                                    in_quotes(table_.front().at(column).text)));
    }
    return boost::join(entries, ", ");
  }

  /// A line such as 0,5 may be two cells or one number. Two headings can settle that.
  void refuse_lone_decimal_commas(std::size_t channels) const {
    const auto is_split = [](const TableRow& row) {
      return row.separator == ',' && could_be_one_number(row.text);
    };
    const auto first = std::find_if(table_.begin(), table_.end(), is_split);
    if (first == table_.end()) return;
    if (!std::all_of(table_.begin(), table_.end(),
                     [&](const TableRow& row) { return is_split(row) || row.cells.size() == 1; })) {
      return;
    }
    if (!headings_.empty() && headings_.front().cells.size() == 2 &&
        !boost::contains(headings_.front().line, ", ")) {
      return;
    }
    throw bad_settings(
        "line {}: {} may have a decimal comma or a thousands separator; {}. If these are the "
        "columns 0 and 1, add a header such as {}, or choose one, as in {{path: FILE, "
        "column: 1}}",
        first->line, in_quotes(first->text), kUseDecimalPoints,
        channels == 2 ? "a,b" : "index,value");
  }

  const std::vector<TableRow>& table_;
  std::size_t count_ = 0;
  std::set<std::size_t> with_numbers_;
  std::vector<Heading> headings_;  ///< The row nearest to the table comes first.
};

}  // namespace

void refuse_bad_cells(const std::vector<TableCell>& cells) {
  for (const TableCell& cell : cells) {
    if (!cell.number) refuse_mixed_separators(cell);
    if (!cell.number || !std::isfinite(*cell.number)) {
      throw bad_settings("{}", describe_bad_cell(cell));
    }
  }
}

std::vector<std::vector<TableCell>> choose_columns(const std::vector<TableRow>& table,
                                                   const std::vector<TextLine>& lines,
                                                   const CurveRequest& request) {
  for (const TableRow& row : table) {
    if (row.separator != ',') continue;
    std::for_each(row.cells.begin(), row.cells.end(), refuse_mixed_separators);
  }
  const Columns columns(table, lines);
  std::vector<std::size_t> chosen;
  chosen.reserve(request.columns.size());
  for (const std::string& name : request.columns) chosen.push_back(columns.find(name));
  if (chosen.empty()) chosen = columns.find_values(request.channels);
  std::vector<std::vector<TableCell>> cells;
  for (const std::size_t column : chosen) {
    columns.refuse_half_of_number(column);
    cells.push_back(columns.cells_of(column));
  }
  return cells;
}

}  // namespace spectrad::config
