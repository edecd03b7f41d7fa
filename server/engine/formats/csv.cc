#include "server/engine/formats/csv.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "server/engine/base/resource_limits.h"

namespace hannan {
namespace {

// Collects cells and rows from libcsv's callbacks.
struct CsvCollector {
  static void OnCell(void* bytes, std::size_t size, void* self) {
    CsvCollector& collector = *static_cast<CsvCollector*>(self);
    std::string& cell =
        collector.row.cells.emplace_back(std::string_view(static_cast<char*>(bytes), size));
    if (std::exchange(collector.has_text_after_quote, false)) std::erase(cell, '"');
    absl::StripAsciiWhitespace(&cell);
  }

  static void OnRow(int /*terminator*/, void* self) {
    CsvCollector& collector = *static_cast<CsvCollector*>(self);
    std::vector<std::string>& cells = collector.row.cells;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    const bool blank = cells.empty();
    if (!blank) collector.rows.push_back(std::move(collector.row));
    collector.row = {collector.line, blank, {}};
  }

  std::ptrdiff_t line = 1;
  bool has_text_after_quote = false;
  CsvRow row{1, false, {}};
  std::vector<CsvRow> rows;
};

absl::StatusOr<Csv> ParseCsv(const InputFile& file, std::string_view text, char separator) {
  constexpr unsigned char kStrict = CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI;
  csv_parser parser{};
  csv_init(&parser, kStrict);
  const absl::Cleanup free_parser = [&] { csv_free(&parser); };
  csv_set_delim(&parser, separator);
  CsvCollector collector;
  // Parses one byte at a time, because libcsv does not report line numbers.
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\r\n") continue;
    if (text[i] == '\n' || text[i] == '\r') ++collector.line;
    const auto feed = [&] {
      return csv_parse(&parser, &text[i], 1, CsvCollector::OnCell, CsvCollector::OnRow,
                       &collector) == 1;
    };
    if (feed()) continue;
    // Accepts stray quotes, as in `run "a b"` and `"Chicken" game`. libcsv's lenient mode alone
    // would treat the second as an unclosed quote, and merge the following rows into the cell.
    collector.has_text_after_quote |= std::exchange(parser.quoted, 0) != 0;
    csv_set_opts(&parser, CSV_REPALL_NL);
    if (!feed()) return file.Error(collector.line, csv_strerror(csv_error(&parser)));
    csv_set_opts(&parser, kStrict);
  }
  if (csv_fini(&parser, CsvCollector::OnCell, CsvCollector::OnRow, &collector) != 0) {
    return file.Error(collector.row.line, "a quote is never closed; is the file truncated?");
  }
  return Csv{separator, std::move(collector.rows)};
}

// Cells often contain commas but rarely tabs or semicolons, so a tab or semicolon is the separator
// if it occurs in at least half of the lines.
char DetectSeparator(std::string_view text) {
  std::ptrdiff_t line_count = 0;
  std::ptrdiff_t tab_line_count = 0;
  std::ptrdiff_t semicolon_line_count = 0;
  bool quoted = false;
  std::string_view::size_type start = 0;
  bool has_tab = false;
  bool has_semicolon = false;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const char c = i < text.size() ? text[i] : '\n';
    quoted ^= c == '"';
    if (quoted) continue;
    has_tab |= c == '\t';
    has_semicolon |= c == ';';
    if (c != '\n' && c != '\r') continue;
    line_count += std::exchange(start, i + 1) < i ? 1 : 0;
    tab_line_count += std::exchange(has_tab, false) ? 1 : 0;
    semicolon_line_count += std::exchange(has_semicolon, false) ? 1 : 0;
  }
  const bool has_commas = text.contains(',');
  const auto is_frequent = [&](std::ptrdiff_t n) {
    return n > 0 && (!has_commas || 2 * n >= line_count);
  };
  if (is_frequent(semicolon_line_count)) return ';';
  return is_frequent(tab_line_count) ? '\t' : ',';
}

}  // namespace

absl::StatusOr<Csv> ReadCsv(const InputFile& file, std::optional<char> separator) {
  if (file.content.starts_with("PK\x03\x04") || file.content.starts_with("\xD0\xCF\x11\xE0")) {
    return Invalid(file.name, ": this is a workbook; save the sheet as CSV UTF-8");
  }
  HANNAN_RETURN_IF_ERROR(file.CheckText());
  const std::string_view text = file.text();
  const auto cell_count = std::ranges::count_if(
      text, [](char c) { return c == ',' || c == ';' || c == '\t' || c == '\n'; });
  // A row's vector may have twice the capacity that it needs.
  HANNAN_RETURN_IF_ERROR(
      CheckAllocation(2.0 * sizeof(std::string) * static_cast<double>(cell_count),
                      "reading " + file.name, "use a smaller file"));
  // Excel may write a first line "sep=X" that declares the separator.
  const bool declares_separator = text.size() > 5 && text.starts_with("sep=");
  HANNAN_ASSIGN_OR_RETURN(Csv csv,
                          declares_separator
                              ? ParseCsv(file, text.substr(5), text[4])
                              : ParseCsv(file, text, separator.value_or(DetectSeparator(text))));
  auto empty_column_count = std::numeric_limits<std::ptrdiff_t>::max();
  for (const CsvRow& row : csv.rows) {
    const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
    empty_column_count = std::min(empty_column_count, first - row.cells.begin());
  }
  for (CsvRow& row : csv.rows) {
    row.cells.erase(row.cells.begin(), row.cells.begin() + empty_column_count);
  }
  return csv;
}

std::string EscapeCsvCell(std::string_view text) {
  std::string cell(text);
  if (cell.find_first_of("=+-@\t\r") == 0) cell.insert(0, 1, '\'');
  if (cell.find_first_of(",;\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

}  // namespace hannan
