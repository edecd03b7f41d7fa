#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "server/engine/formats/input_file.h"

// Splits an edge list into rows and cells. Unlike ReadCsv, it copies no text and keeps one row in
// memory, and it supports spaces as separators, comments and NetworkX's attribute dictionaries.
namespace hannan {

struct EdgeRow {
  int line = 0;
  std::string_view text;
  std::vector<std::string_view> cells;  // Trimmed and unquoted. Trailing empty cells are dropped.
  std::string_view attributes;          // A dictionary after the cells: "{'weight': 0.5}".
  bool has_unclosed_quote = false;
  // The line starts with # or % and no space, so it is a comment or an edge such as "#a,#b".
  bool may_be_comment = false;
};

// The rows' views are valid as long as both the reader and the text are.
class EdgeRowReader {
 public:
  // The separator ' ' stands for any run of spaces and tabs.
  EdgeRowReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

  // Reads the next line that is neither blank nor a comment. Returns false at the end of the text.
  bool ReadRow(EdgeRow& row);

  // Returns up to `count` rows, omitting those that may be comments.
  std::vector<EdgeRow> ReadSample(int count);

 private:
  void SplitCells(std::string_view text, EdgeRow& row);
  std::string_view ConsumeQuotedCell(std::string_view& text, EdgeRow& row);

  std::string_view text_;
  char separator_;
  int line_ = 0;
  std::deque<std::string> unescaped_cells_;
};

// Returns a tab, a semicolon, a comma or a space.
char DetectEdgeSeparator(std::string_view text);

}  // namespace hannan
