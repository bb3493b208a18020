#include "config/curve_text.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/tokenizer.hpp>
#include <cmath>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad::config {
namespace {

constexpr std::size_t kMaxCells = 1 << 19;  // This is eight times the longest curve.
constexpr const char* kUsePoints = "save the numbers with decimal points";

struct Row {
  std::size_t line;
  std::vector<std::string> cells;
  bool could_be_one_number;  // The line would be one number if its comma were a decimal comma.
  bool has_bare_comma;       // The line has commas, and none is followed by a space.
  bool has_separator;        // The line has a separator other than spaces.
  bool has_error;
};

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool could_have_decimal_comma(const std::string& text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string::npos || text.find('.') != std::string::npos) return false;
  return is_digits(text.substr(comma + 1, 1)) &&
         parse_number(boost::replace_first_copy(boost::trim_copy(text), ",", "."));
}

/// A spreadsheet's errors, such as #N/A, look like comments but stand where a value should be.
bool has_spreadsheet_error(const std::string& line) {
  constexpr std::array kErrors{"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"};
  const std::size_t hash = std::min(line.find('#'), line.size());
  return std::any_of(kErrors.begin(), kErrors.end(),
                     [&](const char* error) { return line.find(error) == hash; });
}

/// Splits at the line's strongest separator, so that a weaker one stays inside its cell.
std::vector<std::string> split_cells(const std::string& line) {
  std::string separator = " ";
  for (const char* stronger : {",", "\t", ";"}) {
    if (line.find(stronger) != std::string::npos) separator = stronger;
  }
  std::vector<std::string> cells;
  for (const std::string& token :
       boost::tokenizer(line, boost::escaped_list_separator<char>("", separator, "\""))) {
    if (separator == " " && token.empty()) continue;
    cells.push_back(
        boost::trim_right_copy_if(boost::trim_copy(token), boost::is_from_range(',', ',')));
    if (cells.size() > kMaxCells) break;
  }
  return cells;
}

std::vector<Row> split_rows(std::string_view text) {
  std::vector<Row> rows;
  std::size_t cells = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    std::string line(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));

    if (!has_spreadsheet_error(line)) line.erase(std::min(line.find('#'), line.size()));
    line.erase(line.find_last_not_of(" \t,;") + 1);
    if (line.empty()) continue;
    rows.push_back({number, split_cells(line), could_have_decimal_comma(line),
                    boost::contains(line, ",") && !boost::contains(line, ", "),
                    line.find_first_of(",;\t") != std::string::npos, has_spreadsheet_error(line)});
    cells += rows.back().cells.size();
    if (cells > kMaxCells)
      throw bad_settings("it has over {} cells, far more than a curve", kMaxCells);
    if (rows.back().cells.empty()) rows.pop_back();
  }
  return rows;
}

/// Leading empty columns come from a spreadsheet's unused column A, or from indentation by tabs.
void drop_empty_first_columns(std::vector<Row>& rows) {
  std::size_t empty = SIZE_MAX;
  for (const Row& row : rows) {
    const auto filled = std::find_if(row.cells.begin(), row.cells.end() - 1,
                                     [](const std::string& cell) { return !cell.empty(); });
    empty = std::min<std::size_t>(empty, filled - row.cells.begin());
  }
  for (Row& row : rows) row.cells.erase(row.cells.begin(), row.cells.begin() + empty);
}

bool is_word(const std::string& cell) {
  const auto is_letter = [](unsigned char byte) { return std::isalpha(byte) != 0 || byte >= 128; };
  return std::any_of(cell.begin(), cell.end(), is_letter) &&
         !parse_number(boost::replace_first_copy(cell, ",", "."));
}

bool is_header(const Row& row) {
  return !row.has_error &&
         (row.cells.front().empty() || std::any_of(row.cells.begin(), row.cells.end(), is_word));
}

Curve numbers_of(const Row& row) {
  Curve numbers;
  for (const std::string& cell : row.cells) {
    const auto number = parse_number(cell);
    if (!number && cell.find(',') != std::string::npos) {
      throw bad_settings("line {}: {} has a decimal comma or a thousands separator; {}", row.line,
                         in_quotes(cell), kUsePoints);
    }
    if (!number && row.cells.size() > 1 && cell.find(' ') != std::string::npos) {
      throw bad_settings("line {}: it mixes separators at {}; if those are decimal commas, {}",
                         row.line, in_quotes(cell), kUsePoints);
    }
    if (!number) throw bad_settings("line {}: {} is not a number", row.line, in_quotes(cell));
    if (!std::isfinite(*number)) {
      throw bad_settings("line {}: {} is {}", row.line, in_quotes(cell),
                         std::isnan(*number) ? "NaN, not a number" : "infinite");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

/// True if the numbers count up from 0 or from 1.
bool is_index(const Curve& numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != numbers[0] + static_cast<double>(i)) return false;
  }
  return numbers[0] == 0 || numbers[0] == 1;
}

/// A line such as 0,5 may be an index and a value, or one number. Only a header, or a value with a
/// decimal point, can settle that.
void refuse_decimal_commas(const std::vector<Row>& rows, const Row& header) {
  const auto ambiguous =
      std::find_if(rows.begin(), rows.end(), std::mem_fn(&Row::could_be_one_number));
  const bool all_could = std::all_of(rows.begin(), rows.end(), [](const Row& row) {
    return row.could_be_one_number || row.cells.size() == 1;
  });
  if (rows.size() == 1 || ambiguous == rows.end() || !all_could ||
      (header.has_bare_comma && header.cells.size() == 2))
    return;
  throw bad_settings(
      "line {}: {} may have a decimal comma; {}, or add a header such as index,value if these are "
      "two columns",
      ambiguous->line, in_quotes(boost::join(ambiguous->cells, ",")), kUsePoints);
}

Curve values_of(const std::vector<Row>& rows, bool has_row_label) {
  std::vector<Curve> table;
  for (const Row& row : rows) {
    table.push_back(numbers_of(row));
    if (row.cells.size() != rows.front().cells.size()) {
      throw bad_settings("line {} has {} cells, but line {} has {}", row.line, row.cells.size(),
                         rows.front().line, rows.front().cells.size());
    }
  }
  const auto column = [&](std::size_t which) {
    Curve numbers;
    for (const Curve& row : table) numbers.push_back(row[which]);
    return numbers;
  };
  const std::size_t width = table.front().size();
  if (width == 1) return column(0);
  if (table.size() == 1) return {table[0].begin() + (has_row_label ? 1 : 0), table[0].end()};
  if (width == 2 && is_index(column(0))) return column(1);
  if (table.size() == 2 && is_index(table[0])) return table[1];
  throw bad_settings(
      "it is a table of {} x {}; expected one column or one row, with at most an index that counts "
      "from 0 or 1 before it, and no decimal commas",
      table.size(), width);
}

}  // namespace

Curve parse_curve_text(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw bad_settings("it is binary or UTF-16; save it as UTF-8 text, or as .npy");
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.substr(0, 3) == kByteOrderMark) text.remove_prefix(3);

  std::vector<Row> rows = split_rows(text);
  if (rows.empty()) throw bad_settings("it has no numbers");
  drop_empty_first_columns(rows);
  const auto first = std::find_if_not(rows.begin(), rows.end(), is_header);
  // This throws, naming the cell that is not a number.
  if (first == rows.end()) numbers_of(rows.back());
  const Row header = first == rows.begin() ? Row{} : *(first - 1);
  rows.erase(rows.begin(), first);

  refuse_decimal_commas(rows, header);
  Curve values = values_of(rows, !header.cells.empty() && header.cells.front().empty());
  if (header.has_separator && header.cells.size() == 2 && rows.front().cells.size() == 1 &&
      is_index(values)) {
    throw bad_settings("it has an index, but the column {} is empty",
                       in_quotes(header.cells.back()));
  }
  return values;
}

}  // namespace spectrad::config
