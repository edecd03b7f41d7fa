#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/engine/formats/input_file.h"

namespace hannan {

struct CsvRow {
  std::ptrdiff_t line = 0;
  bool after_blank = false;
  std::vector<std::string> cells;  // Whitespace is trimmed; trailing empty cells are dropped.
};

struct Csv {
  char separator = ',';
  std::vector<CsvRow> rows;  // Blank rows and leading empty columns are dropped.
};

// Parses a file separated by commas, semicolons or tabs. The separator is taken from a "sep=" first
// line, or else from `separator`, or else is detected.
absl::StatusOr<Csv> ReadCsv(const InputFile& file, std::optional<char> separator = std::nullopt);

// Returns `text` as a CSV cell, quoted if needed, and escaped so that a spreadsheet does not
// evaluate it as a formula.
std::string EscapeCsvCell(std::string_view text);

}  // namespace hannan
