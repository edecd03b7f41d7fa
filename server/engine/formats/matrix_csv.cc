#include "server/engine/formats/matrix_csv.h"

#include <array>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/text.h"
#include "server/engine/formats/csv.h"
#include "server/engine/formats/matrix_ambiguity.h"
#include "server/engine/formats/matrix_cell.h"
#include "server/engine/model/labels.h"

namespace hannan {
namespace {

struct Matrix {
  Index rows = 0;
  Index columns = 0;
  Index per_cell = 0;
  std::vector<double> payoffs;  // Row-major.
  std::array<std::vector<std::string>, 2> labels;
};

absl::Status ReadCell(const InputFile& file, const CellSyntax& syntax, const CsvRow& row,
                      Index column, Matrix& matrix) {
  const std::string& cell = row.cells[column];
  const auto error = [&](const auto&... parts) {
    return file.Error(row.line, "column ", column + 1, ": ", QuoteText(cell), " ", parts...);
  };
  const std::vector<double> numbers = syntax.ParseNumbers(cell);
  if (numbers.empty() || numbers.size() > 2) {
    return error("is not a payoff, such as 1.5, or a pair of payoffs, such as 3 0");
  }
  const std::size_t comma = cell.find(',');
  if (numbers.size() == 2 && comma != std::string::npos && cell.size() > comma + 3 &&
      std::all_of(&cell[comma + 1], &cell[comma + 4], absl::ascii_isdigit)) {
    return error("could be a pair or hold a thousands separator; add a space or drop the comma");
  }
  if (syntax.format.refuses_ambiguous_input && syntax.MayHaveThousandsSeparator(cell)) {
    return error(
        "may hold a thousands separator or be part of a larger number; write a thousand "
        "as 1000, and a decimal as 1.5 or 1.1250");
  }
  if (matrix.per_cell == 0) matrix.per_cell = std::ssize(numbers);
  if (std::ssize(numbers) != matrix.per_cell) {
    return error("holds ", FormatCount(std::ssize(numbers), "payoff"),
                 ", but the first cell holds ", matrix.per_cell,
                 "; write decimals with a point and no thousands separator");
  }
  for (const double number : numbers) {
    if (const auto status = CheckFinite("", number); !status.ok()) return error(status.message());
    matrix.payoffs.push_back(number);
  }
  return absl::OkStatus();
}

// Numbers in the header row and the first column are labels if both are consecutive, or are equal.
bool HasNumericLabels(const CsvRow& header, std::span<const CsvRow> body) {
  const std::vector<std::string> top(header.cells.begin() + 1, header.cells.end());
  std::vector<std::string> left;
  for (const CsvRow& row : body) left.push_back(row.cells[0]);
  const auto is_consecutive = [](const std::vector<std::string>& cells) {
    int next = cells[0] == "0" ? 0 : 1;
    return std::ranges::all_of(cells, [&](const auto& c) { return c == std::to_string(next++); });
  };
  return (top == left && top.size() > 1) || (is_consecutive(top) && is_consecutive(left));
}

// Removes the leading rows of text from `rows`. Returns the last, which may hold labels, or null.
const CsvRow* ConsumeHeadingRows(std::span<const CsvRow>& rows, const CellSyntax& syntax) {
  const auto is_text = [&](const std::string& cell) { return syntax.IsText(cell); };
  const auto is_placeholder = [](const std::string& cell) { return cell.empty() || cell == "-"; };
  const CsvRow* last = nullptr;
  for (; !rows.empty() && std::ranges::all_of(rows[0].cells, is_text); rows = rows.subspan(1)) {
    const std::vector<std::string>& cells = rows[0].cells;
    // Below a row of the same width, "(3)" or "5%" is a malformed payoff, not a heading.
    if (last != nullptr && cells.size() > 1 && cells.size() == last->cells.size() &&
        std::ranges::any_of(cells.back(), absl::ascii_isdigit) &&
        std::ranges::none_of(cells.back(), absl::ascii_isalpha)) {
      break;
    }
    if (!std::ranges::all_of(cells, is_placeholder)) last = rows.data();
  }
  return last;
}

// Returns no labels if `header` is only a title.
absl::StatusOr<std::vector<std::string>> ReadColumnLabels(const InputFile& file,
                                                          const CsvRow& header, Index columns,
                                                          Index first_column) {
  const std::vector<std::string>& cells = header.cells;
  const Index corner_cell_count = cells[0].empty() ? 1 : 0;
  if (std::ssize(cells) >= columns + corner_cell_count &&
      std::ssize(cells) <= columns + first_column) {
    return std::vector(cells.end() - columns, cells.end());
  }
  const Index label_count = std::ssize(cells) - std::ranges::count(cells, "");
  const bool labels_span_two_columns =
      2 * label_count == columns || 2 * (label_count - first_column) == columns;
  if ((label_count > 1 && (corner_cell_count == 1 || labels_span_two_columns)) ||
      cells[0].starts_with(',')) {
    return file.Error(header.line, "these labels do not fit the ", FormatCount(columns, "column"),
                      " below; give each column one label, and write a pair of payoffs in one "
                      "cell, such as 3 0. If this is a title, delete it");
  }
  return std::vector<std::string>();
}

// `is_only_file` says that no second file holds the other player's payoffs.
absl::StatusOr<Matrix> ReadMatrix(const InputFile& file, bool is_only_file,
                                  const FormatOptions& format) {
  const bool is_tsv = absl::EndsWithIgnoreCase(file.name, ".tsv");
  HANNAN_ASSIGN_OR_RETURN(const Csv csv,
                          ReadCsv(file, is_tsv ? std::optional('\t') : std::nullopt));
  if (format.refuses_ambiguous_input) HANNAN_RETURN_IF_ERROR(file.CheckUtf8());
  const CellSyntax syntax{csv.separator, format};
  const auto is_text = [&](const std::string& cell) { return syntax.IsText(cell); };
  std::span<const CsvRow> body = csv.rows;
  const CsvRow* header = ConsumeHeadingRows(body, syntax);
  if (body.empty()) {
    return file.Error(1, "the file holds no payoffs; write plain numbers, with no units");
  }
  // Numbers can label the columns too, after an empty corner.
  if (body.size() > 1 && body[0].cells[0].empty() && !body[1].cells[0].empty()) {
    header = &body.front();
    body = body.subspan(1);
    if (!is_text(body[0].cells[0]) && !HasNumericLabels(*header, body)) {
      return file.Error(header->line,
                        "the first cell is empty. If a payoff is missing, add it; if "
                        "this row and the first column are labels, put a letter in each");
    }
  }
  const bool labelled_rows =
      (header != nullptr && header->cells[0].empty() && !body[0].cells[0].empty()) ||
      std::ranges::all_of(body, [&](const CsvRow& row) { return is_text(row.cells[0]); });
  const Index first_column = labelled_rows ? 1 : 0;
  const MatrixLayout layout{file, syntax, std::span(csv.rows).first(csv.rows.size() - body.size()),
                            body, first_column};
  if (format.refuses_ambiguous_input) HANNAN_RETURN_IF_ERROR(CheckHeadings(layout));

  Matrix matrix;
  matrix.rows = std::ssize(body);
  matrix.columns = std::ssize(body[0].cells) - first_column;
  for (const CsvRow& row : body) {
    if (row.cells.size() != body[0].cells.size()) {
      return file.Error(row.line, "this row has ", FormatCount(std::ssize(row.cells), "cell"),
                        ", but line ", body[0].line, " has ", body[0].cells.size());
    }
    if (labelled_rows) matrix.labels[0].push_back(row.cells[0]);
    for (Index column = first_column; column < std::ssize(row.cells); ++column) {
      HANNAN_RETURN_IF_ERROR(ReadCell(file, syntax, row, column, matrix));
    }
  }
  HANNAN_RETURN_IF_ERROR(CheckRows(layout));
  const auto size = Table::CountProfiles(std::array{matrix.rows, matrix.columns});
  if (!size.ok()) return file.Error(body[0].line, size.status().message());
  if (header != nullptr) {
    HANNAN_ASSIGN_OR_RETURN(matrix.labels[1],
                            ReadColumnLabels(file, *header, matrix.columns, first_column));
  }
  if (format.refuses_ambiguous_input) {
    HANNAN_RETURN_IF_ERROR(CheckColumns(layout, matrix.labels[1], is_only_file));
  }
  return matrix;
}

// Reorders the payoffs of `matrix`, which has one in each cell, to follow the labels of
// `reference`. Returns whether any moved.
absl::StatusOr<bool> AlignByLabel(const Matrix& reference, Matrix& matrix) {
  const auto have_same_labels = [&](int axis, int reference_axis) {
    return !matrix.labels[axis].empty() &&
           std::multiset(std::from_range, matrix.labels[axis]) ==
               std::multiset(std::from_range, reference.labels[reference_axis]);
  };
  for (const int axis : {0, 1}) {
    if (reference.labels[axis].empty() || have_same_labels(axis, axis)) continue;
    if (have_same_labels(axis, 1 - axis)) {
      return Invalid("rows and columns are swapped; put the row player's actions in the rows");
    }
  }
  HANNAN_ASSIGN_OR_RETURN(const std::vector<Index> rows,
                          MatchActionLabels(reference.labels[0], matrix.labels[0], matrix.rows));
  HANNAN_ASSIGN_OR_RETURN(const std::vector<Index> columns,
                          MatchActionLabels(reference.labels[1], matrix.labels[1], matrix.columns));
  if (std::ranges::is_sorted(rows) && std::ranges::is_sorted(columns)) return false;
  std::vector<double> payoffs;
  for (const Index row : rows) {
    for (const Index column : columns) {
      payoffs.push_back(matrix.payoffs[row * matrix.columns + column]);
    }
  }
  matrix.payoffs = std::move(payoffs);
  return true;
}

}  // namespace

absl::StatusOr<Table> ReadMatrixCsv(const InputFile& file, const InputFile* columns,
                                    const FormatOptions& format) {
  HANNAN_ASSIGN_OR_RETURN(const Matrix first, ReadMatrix(file, columns == nullptr, format));
  Matrix second;
  bool realigned = false;
  if (columns != nullptr) {
    HANNAN_ASSIGN_OR_RETURN(second, ReadMatrix(*columns, false, format));
    if (first.per_cell != 1 || second.per_cell != 1 || first.rows != second.rows ||
        first.columns != second.columns) {
      return columns->Error(1, "this file and ", file.name, " must both have ", first.rows, " x ",
                            first.columns, " cells with one payoff each");
    }
    const absl::StatusOr<bool> aligned = AlignByLabel(first, second);
    if (!aligned.ok()) {
      return columns->Error(1, "compared with ", file.name, ", ", aligned.status().message());
    }
    realigned = *aligned;
  }
  const bool zero_sum = columns == nullptr && first.per_cell == 1;
  Table table(std::filesystem::path(file.name).stem().string() + (zero_sum ? " (zero-sum)" : ""),
              {{"Row", ActionSet::Finite(first.rows), first.labels[0]},
               {"Column", ActionSet::Finite(first.columns), first.labels[1]}});
  if (realigned) table.MarkRealigned();
  for (Index cell = 0; cell < table.profile_count(); ++cell) {
    const Index profile = cell / first.columns + cell % first.columns * first.rows;
    const double* payoffs = &first.payoffs[cell * first.per_cell];
    table.payoff(0, profile) = payoffs[0];
    if (columns != nullptr) {
      table.payoff(1, profile) = second.payoffs[cell];
    } else {
      table.payoff(1, profile) = first.per_cell == 2 ? payoffs[1] : 0 - payoffs[0];
    }
  }
  return table;
}

}  // namespace hannan
