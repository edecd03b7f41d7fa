#include "server/engine/formats/matrix_ambiguity.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "common/text.h"

namespace hannan {
namespace {

absl::Status PlayerHeadingError(const InputFile& file, const CsvRow& row, const std::string& cell) {
  return file.Error(row.line, QuoteText(cell),
                    " looks like a player's heading, not an action; delete the players' headings, "
                    "and leave the payoffs with at most one row and one column of action labels");
}

bool AllPayoffCellsMatch(const MatrixLayout& layout, bool (*predicate)(const std::string&)) {
  return std::ranges::all_of(layout.body, [&](const CsvRow& row) {
    return std::all_of(row.cells.begin() + layout.first_column, row.cells.end(), predicate);
  });
}

}  // namespace

absl::Status CheckHeadings(const MatrixLayout& layout) {
  const std::span<const CsvRow> body = layout.body;
  for (const CsvRow& row : body) {
    if (IsPlayerHeading(row.cells[0])) return PlayerHeadingError(layout.file, row, row.cells[0]);
  }
  const auto check = [&](const CsvRow& row, const std::string& cell) {
    if (!LooksLikeNumber(cell)) return absl::OkStatus();
    return layout.file.Error(row.line, QuoteText(cell),
                             " could be a label or a payoff; write a payoff as a plain number, "
                             "such as -0.5, or put a letter in a label");
  };
  for (const CsvRow& row : layout.headings) {
    if (row.cells[0].empty() || row.cells.size() != body[0].cells.size()) continue;
    for (const std::string& cell : row.cells) HANNAN_RETURN_IF_ERROR(check(row, cell));
  }
  // An empty corner over a full row of column labels shows that the first column is labels too.
  const bool has_empty_corner = !layout.headings.empty() &&
                                layout.headings.back().cells[0].empty() &&
                                layout.headings.back().cells.size() == body[0].cells.size();
  if (layout.first_column == 0 || has_empty_corner) return absl::OkStatus();
  for (const CsvRow& row : body) HANNAN_RETURN_IF_ERROR(check(row, row.cells[0]));
  return absl::OkStatus();
}

absl::Status CheckRows(const MatrixLayout& layout) {
  const InputFile& file = layout.file;
  const CellSyntax& syntax = layout.syntax;
  const std::span<const CsvRow> body = layout.body;
  const auto blank_row_count = std::ranges::count_if(body.subspan(1), &CsvRow::after_blank);
  const CsvRow& middle = body[body.size() / 2];
  if (body.size() >= 4 && body.size() % 2 == 0 && blank_row_count == 1 && middle.after_blank &&
      syntax.ParseNumbers(middle.cells.back()).size() == 1) {
    return file.Error(middle.line,
                      "a blank row splits this into two equal matrices. If they are the two "
                      "players', move the second to `column_file`; if not, delete the blank row");
  }
  if (const std::string last = absl::AsciiStrToLower(body.back().cells[0]);
      last == "total" || last == "sum") {
    return file.Error(body.back().line, QuoteText(body.back().cells[0]),
                      " looks like a sum, not an action; delete the row, or rename it");
  }
  if (body.size() > 1 && body[0].cells.size() == 1 &&
      syntax.ParseNumbers(body[0].cells[0]).size() == 2) {
    return file.Error(body[0].line, QuoteText(body[0].cells[0]),
                      " could be two cells or a pair of payoffs; put commas between cells, or "
                      "label the rows");
  }
  const auto has_bare_comma = [](const std::string& c) {
    return std::ranges::count(c, ',') == 1 && c.find_first_of(" .(") == std::string::npos;
  };
  if (syntax.separator != ',' && AllPayoffCellsMatch(layout, has_bare_comma)) {
    return file.Error(body[0].line, QuoteText(body[0].cells.back()),
                      " could be a pair of payoffs or one with a decimal comma; put a space "
                      "between two payoffs, or write decimals with a point");
  }
  return absl::OkStatus();
}

absl::Status CheckColumns(const MatrixLayout& layout, const std::vector<std::string>& labels,
                          bool is_only_file) {
  if (const auto name = std::ranges::find_if(labels, IsPlayerHeading); name != labels.end()) {
    return PlayerHeadingError(layout.file, layout.headings.back(), *name);
  }
  if (!is_only_file) return absl::OkStatus();
  const CsvRow& first_row = layout.body[0];
  const std::string& cell = first_row.cells.back();
  const auto error = [&](const auto&... parts) {
    return layout.file.Error(first_row.line, parts...);
  };
  if (layout.syntax.ParseNumbers(cell).size() == 2) {
    if (!AllPayoffCellsMatch(layout, MayBeOneNumber)) return absl::OkStatus();
    return error(QuoteText(cell),
                 " could be a pair of payoffs or one number; write a pair as 1|500, "
                 "and a number with no space");
  }
  if (AllPayoffCellsMatch(layout, [](const std::string& c) { return c.contains('/'); })) {
    return error(QuoteText(cell),
                 " could be a fraction or a pair of payoffs, as could every cell; "
                 "write pairs as 3 1, or one of the fractions as a decimal");
  }
  constexpr std::ptrdiff_t kMaxAmbiguousRowCount = 5;
  const auto rows = std::ssize(layout.body);
  if (layout.syntax.separator == ',' && labels.empty() && rows > 1 &&
      rows <= kMaxAmbiguousRowCount &&
      std::ssize(first_row.cells) - layout.first_column == 2 * rows) {
    return error("this could be a ", rows, " x ", rows, " table of pairs or a ", rows, " x ",
                 2 * rows,
                 " zero-sum game; write each pair in one cell, such as 3 0, or label the columns");
  }
  return absl::OkStatus();
}

}  // namespace hannan
