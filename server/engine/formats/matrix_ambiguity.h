#pragma once

#include <span>

#include "server/engine/formats/csv.h"
#include "server/engine/formats/matrix_cell.h"

// Checks that reject a payoff matrix with more than one possible interpretation.
namespace hannan {

struct MatrixLayout {
  const InputFile& file;
  CellSyntax syntax;
  std::span<const CsvRow> headings;  // Titles and column labels.
  std::span<const CsvRow> body;
  std::ptrdiff_t first_column;  // First payoff column: 1 if the rows have labels.
};

// Rejects labels that may be payoffs, and player headings. Runs before the cells are parsed.
absl::Status CheckHeadings(const MatrixLayout& layout);

// CheckRows and CheckColumns require layout.body to be a rectangle of payoffs.
absl::Status CheckRows(const MatrixLayout& layout);
// `labels` are the column labels, if any. `is_only_file` means that there is no `column_file`.
absl::Status CheckColumns(const MatrixLayout& layout, const std::vector<std::string>& labels,
                          bool is_only_file);

}  // namespace hannan
