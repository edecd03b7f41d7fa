#include "server/engine/formats/edge_rows.h"

#include <algorithm>

#include "absl/strings/str_replace.h"

namespace hannan {
namespace {

bool IsSpaceOrTab(char c) { return c == ' ' || c == '\t'; }

std::string_view TrimEdgeCell(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  while (true) {
    while (!cell.empty() && IsSpaceOrTab(cell.front())) cell.remove_prefix(1);
    while (!cell.empty() && IsSpaceOrTab(cell.back())) cell.remove_suffix(1);
    if (cell.starts_with(kNoBreakSpace)) {
      cell.remove_prefix(kNoBreakSpace.size());
    } else if (cell.ends_with(kNoBreakSpace)) {
      cell.remove_suffix(kNoBreakSpace.size());
    } else {
      return cell;
    }
  }
}

// Returns true for a row such as "a b 0,5", whose only comma is a decimal comma.
bool HasOnlyDecimalComma(const EdgeRow& row) {
  return row.cells.size() == 3 && std::ranges::count(row.text, ',') == 1 &&
         row.cells[2].find_first_not_of("0123456789,-") == std::string_view::npos &&
         row.cells[2].contains(',');
}

}  // namespace

bool EdgeRowReader::ReadRow(EdgeRow& row) {
  while (!text_.empty()) {
    std::size_t length = 0;
    while (length < text_.size() && text_[length] != '\n' && text_[length] != '\r') ++length;
    std::string_view text = text_.substr(0, length);
    text_.remove_prefix(length);
    if (!text_.empty()) text_.remove_prefix(text_.starts_with("\r\n") ? 2 : 1);
    row.line = ++line_;
    row.text = TrimEdgeCell(text);
    // Excel may write a first line "sep=X" that declares the separator.
    if (line_ == 1 && text.size() == 5 && text.starts_with("sep=")) continue;
    row.may_be_comment = row.text.starts_with('#') || row.text.starts_with('%');
    if (row.may_be_comment) {
      const std::size_t end = row.text.find_first_not_of("#%");
      if (end == std::string_view::npos || row.text[end] == ' ') continue;
    }
    row.attributes = {};
    if (row.text.ends_with('}')) {
      const std::size_t start = std::min(text.find("{'"), text.find("{}"));
      if (start != std::string_view::npos) {
        row.attributes = text.substr(start);
        text = text.substr(0, start);
      }
    }
    SplitCells(text, row);
    if (!row.cells.empty() || row.has_unclosed_quote) return true;
  }
  return false;
}

std::vector<EdgeRow> EdgeRowReader::ReadSample(int count) {
  std::vector<EdgeRow> rows;
  for (EdgeRow row; std::ssize(rows) < count && ReadRow(row);) {
    if (!row.may_be_comment) rows.push_back(row);
  }
  return rows;
}

void EdgeRowReader::SplitCells(std::string_view text, EdgeRow& row) {
  // Bounds the memory of a row. No layout has this many columns.
  constexpr std::size_t kMaxCellCount = 1000;
  const bool uses_spaces = separator_ == ' ';
  const auto is_separator = [&](char c) { return uses_spaces ? IsSpaceOrTab(c) : c == separator_; };
  row.cells.clear();
  row.has_unclosed_quote = false;
  while (row.cells.size() < kMaxCellCount) {
    while (!text.empty() && (text[0] == ' ' || (uses_spaces && text[0] == '\t'))) {
      text.remove_prefix(1);
    }
    if (text.empty() || (!row.cells.empty() && uses_spaces && text.starts_with("# "))) break;
    std::string_view cell;
    const char* const start = text.data();
    if (text[0] == '"') cell = ConsumeQuotedCell(text, row);
    std::size_t length = 0;
    while (length < text.size() && !is_separator(text[length])) ++length;
    // Quotes around only a part of a cell are ordinary characters.
    if (!TrimEdgeCell(text.substr(0, length)).empty()) cell = {start, text.data() + length};
    row.cells.push_back(TrimEdgeCell(cell));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
}

std::string_view EdgeRowReader::ConsumeQuotedCell(std::string_view& text, EdgeRow& row) {
  std::size_t end = text.find('"', 1);
  while (end != std::string_view::npos && text.substr(end).starts_with("\"\"")) {
    end = text.find('"', end + 2);
  }
  if (end == std::string_view::npos) {
    row.has_unclosed_quote = true;
    return {};
  }
  const std::string_view cell = text.substr(1, end - 1);
  text.remove_prefix(end + 1);
  if (!cell.contains('"')) return cell;
  return unescaped_cells_.emplace_back(absl::StrReplaceAll(std::string(cell), {{"\"\"", "\""}}));
}

char DetectEdgeSeparator(std::string_view text) {
  constexpr int kSampleSize = 100;
  const std::vector<EdgeRow> space_rows = EdgeRowReader(text, ' ').ReadSample(kSampleSize);
  const bool has_decimal_commas =
      std::ranges::any_of(space_rows, HasOnlyDecimalComma) &&
      std::ranges::all_of(space_rows, [](const EdgeRow& row) { return row.cells.size() == 3; });
  // Names may contain the later separators, so the first that splits half of the rows is chosen.
  for (const char separator : {'\t', ';', ','}) {
    if (separator == ',' && has_decimal_commas) break;
    EdgeRowReader reader(text, separator);
    const std::vector<EdgeRow> rows = reader.ReadSample(kSampleSize);
    const auto split_count = std::ranges::count_if(rows, [](const EdgeRow& row) {
      return std::ranges::count(row.cells, std::string_view()) + 2 <= std::ssize(row.cells);
    });
    if (split_count > 0 && 2 * split_count >= std::ssize(rows)) return separator;
  }
  return ' ';
}

}  // namespace hannan
