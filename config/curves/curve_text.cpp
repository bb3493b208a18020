#include "config/curves/curve_text.hpp"

#include <boost/algorithm/string.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "common/base/errors.hpp"
#include "config/curves/curve_column.hpp"
#include "config/curves/curve_table.hpp"

namespace spectrad::config {

namespace {

Curve curve_of(const std::vector<TableCell>& cells, const std::vector<TableRow>& table,
               const CurveRequest& request) {
  const CurveLength& length = request.length;
  refuse_bad_cells(cells);
  if (!length.accepts(cells.size())) {
    throw bad_settings("it has {} values, but {}{}", cells.size(), length.reason,
                       length.accepts(cells.size() / 2) ? ". Are there decimal commas?" : "");
  }
  refuse_ambiguous_marks(cells, table, request.counts);
  Curve curve;
  curve.reserve(cells.size());
  for (const TableCell& cell : cells) curve.push_back(cell.number.value_or(0));
  return curve;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  std::string text(bytes);
  if (boost::starts_with(bytes, "\xff\xfe") || boost::starts_with(bytes, "\xfe\xff")) {
    const std::size_t low = bytes[0] == '\xff' ? 0 : 1;
    std::u16string units;
    for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
      units += static_cast<char16_t>((bytes[i + low] & 0xff) | (bytes[i + 1 - low] & 0xff) << 8);
    }
    text = boost::locale::conv::utf_to_utf<char>(units);
  }
  if (boost::starts_with(text, "\xef\xbb\xbf")) text.erase(0, 3);
  // Some programs pad fields of a fixed width with NULs.
  text.erase(std::remove(text.begin(), text.end(), '\0'), text.end());
  return text;
}

std::vector<Curve> parse_curve_text(std::string_view bytes, const CurveRequest& request) {
  const std::string text = decode_text(bytes);
  const std::vector<TextLine> lines = split_lines(text);
  const std::vector<TableRow> rows = split_rows(lines);
  if (request.columns.empty() && runs_across(rows, request.length)) {
    const TableRow row = find_long_row(rows, request.length);
    return {curve_of(row.cells, {row}, request)};
  }
  const std::vector<TableRow> table = find_table(rows, request.length);
  std::vector<Curve> curves;
  for (const std::vector<TableCell>& cells : choose_columns(table, lines, request))
    curves.push_back(curve_of(cells, table, request));
  return curves;
}

}  // namespace spectrad::config
