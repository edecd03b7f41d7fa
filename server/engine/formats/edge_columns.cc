#include "server/engine/formats/edge_columns.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace hannan {
namespace {

// Column names, in the form that NormalizeColumnName returns and in order of preference.
constexpr std::pair<std::string_view, std::string_view> kEndColumnNames[] = {
    {"source", "target"},
    {"from", "to"},
    {"src", "dst"},
    {"src", "dest"},
    {"src", "tgt"},
    {"source", "destination"},
    {"origin", "destination"},
    {"fromnode", "tonode"},
    {"fromnodeid", "tonodeid"},
    {"sourceid", "targetid"},
    {"sourcenode", "targetnode"},
    {"fromid", "toid"},
    {"node1", "node2"},
    {"nodea", "nodeb"},
    {"ego", "alter"}};
// These may also be the names of nodes, so they are a header only above rows of numbers.
constexpr std::pair<std::string_view, std::string_view> kShortEndColumnNames[] = {
    {"u", "v"}, {"i", "j"}, {"v1", "v2"}, {"x1", "x2"}, {"id1", "id2"}};
constexpr std::string_view kWeightColumnNames[] = {"weight", "weights", "edgeweight"};
constexpr std::string_view kIndexColumnNames[] = {"id", "index", "key", "label", "unnamed0"};

std::string NormalizeColumnName(std::string_view cell) {
  std::string name(cell);
  absl::AsciiStrToLower(&name);
  std::erase_if(name, [](char c) { return absl::ascii_isascii(c) && !absl::ascii_isalnum(c); });
  return name;
}

std::optional<int> FindColumn(const EdgeRow& row, std::string_view name) {
  const auto cell = std::ranges::find(row.cells, name, NormalizeColumnName);
  if (cell == row.cells.end()) return std::nullopt;
  return static_cast<int>(cell - row.cells.begin());
}

std::optional<int> FindWeightColumn(const EdgeRow& row) {
  for (const std::string_view name : kWeightColumnNames) {
    if (const auto column = FindColumn(row, name)) return column;
  }
  return std::nullopt;
}

std::optional<std::pair<int, int>> FindEndColumns(
    const EdgeRow& row, std::span<const std::pair<std::string_view, std::string_view>> names) {
  for (const auto& [source_name, target_name] : names) {
    const auto source = FindColumn(row, source_name);
    const auto target = FindColumn(row, target_name);
    if (source && target) return std::pair(*source, *target);
  }
  return std::nullopt;
}

bool IsNumericCell(const EdgeRow& row, int column) {
  return column < std::ssize(row.cells) &&
         ParseNumber(absl::StrReplaceAll(std::string(row.cells[column]), {{",", "."}})).has_value();
}

bool IsNumericColumn(std::span<const EdgeRow> rows, int column) {
  return std::ranges::all_of(rows, [&](const EdgeRow& row) { return IsNumericCell(row, column); });
}

int CountLeadingEmptyCells(const EdgeRow& row) {
  return static_cast<int>(std::ranges::find_if_not(row.cells, &std::string_view::empty) -
                          row.cells.begin());
}

// Returns the source and target columns if `row` is a header of the rows `body`.
std::optional<std::pair<int, int>> MatchEdgeHeader(const EdgeRow& row,
                                                   std::span<const EdgeRow> body) {
  if (!row.attributes.empty()) return std::nullopt;
  const int first = CountLeadingEmptyCells(row);
  if (const auto ends = FindEndColumns(row, kEndColumnNames)) {
    // In "node1,node2,0.5", or above "node2,hub" or "node3,node4", the names may be nodes.
    const auto has_name = [&](const EdgeRow& other) {
      if (other.cells == row.cells) return false;
      return std::ranges::any_of(other.cells, [&](std::string_view cell) {
        const std::string_view source = row.cells[ends->first];
        return cell == source || cell == row.cells[ends->second] ||
               (source.ends_with('1') && cell.starts_with(source.substr(0, source.size() - 1)));
      });
    };
    const bool is_standard = FindColumn(row, "source") && FindColumn(row, "target");
    if (IsNumericCell(row, first + 2)) return std::nullopt;
    if (is_standard || std::ranges::none_of(body, has_name)) return ends;
  }
  if (const auto ends = FindEndColumns(row, kShortEndColumnNames)) {
    if (!body.empty() && IsNumericColumn(body, ends->first) &&
        IsNumericColumn(body, ends->second)) {
      return ends;
    }
  }
  if (std::ssize(row.cells) == first + 3 && FindWeightColumn(row) == first + 2) {
    return std::pair(first, first + 1);
  }
  return std::nullopt;
}

absl::Status ReadEdgeHeader(const InputFile& file, const EdgeRow& header, std::pair<int, int> ends,
                            std::span<const EdgeRow> body, EdgeColumns& columns) {
  // R's write.table has no header cell above its quoted row numbers.
  const int shift = !body.empty() && body[0].text.starts_with("\"1\"") &&
                            body[0].cells.size() == header.cells.size() + 1
                        ? 1
                        : 0;
  columns.has_header = true;
  columns.first_line = header.line + 1;
  columns.count = static_cast<int>(header.cells.size()) + shift;
  columns.source = ends.first + shift;
  columns.target = ends.second + shift;
  if (const auto type = FindColumn(header, "type")) columns.type = *type + shift;
  if (const auto weight = FindWeightColumn(header)) {
    columns.weight = *weight + shift;
    return absl::OkStatus();
  }
  for (int column = CountLeadingEmptyCells(header); column < std::ssize(header.cells); ++column) {
    if (column == ends.first || column == ends.second || body.empty() ||
        !IsNumericCell(body[0], column + shift) ||
        std::ranges::contains(kIndexColumnNames, NormalizeColumnName(header.cells[column]))) {
      continue;
    }
    return file.Error(header.line, "the column ", QuoteText(header.cells[column]),
                      " has numbers, which may be weights; rename it to 'weight' or delete it");
  }
  return absl::OkStatus();
}

// Larger matrices have too many columns for an edge list without a header.
bool MayBeAdjacencyMatrix(std::span<const EdgeRow> rows, int first) {
  const int size = static_cast<int>(rows.size());
  bool has_zero_diagonal = true;
  bool is_binary = true;
  for (int i = 0; i < size; ++i) {
    if (std::ssize(rows[i].cells) != first + size || !rows[i].attributes.empty()) return false;
    for (int j = 0; j < size; ++j) {
      if (!IsNumericCell(rows[i], first + j)) return false;
      const auto value = ParseNumber(rows[i].cells[first + j]);
      has_zero_diagonal &= i != j || value == 0;
      is_binary &= value == 0 || value == 1;
    }
  }
  if (size > 2) return has_zero_diagonal || is_binary;
  // The rows "0,1" and "1,0" are the same graph in both readings.
  return size == 2 && has_zero_diagonal && !is_binary &&
         rows[0].cells[first + 1] == rows[1].cells[first];
}

// Returns true if three columns may be a row number, a source and a target.
bool MayHaveRowNumbers(std::span<const EdgeRow> rows, int first) {
  if (rows.size() < 3) return false;
  bool has_equal_weights = true;
  for (int i = 0; i < std::ssize(rows); ++i) {
    const auto& cells = rows[i].cells;
    if (std::ssize(cells) != first + 3) return false;
    if (cells[first] != absl::StrCat(i + (rows[0].cells[first] == "1" ? 1 : 0))) return false;
    if (!std::ranges::all_of(cells[first + 2], absl::ascii_isdigit)) return false;
    has_equal_weights &= cells[first + 2] == rows[0].cells[first + 2];
  }
  return !has_equal_weights;
}

absl::Status InferEdgeColumns(const InputFile& file, std::span<const EdgeRow> rows,
                              EdgeColumns& columns) {
  const auto is_title = [&](const EdgeRow& row) {
    const int column = CountLeadingEmptyCells(row);
    return column + 1 == std::ssize(row.cells) && !IsNumericCell(row, column) &&
           !row.text.contains(columns.separator == ',' ? ';' : '\t') &&
           (row.cells[column].contains(' ') || IsNumericCell(rows.back(), column));
  };
  while (rows.size() > 1 && is_title(rows[0])) {
    columns.first_line = rows[0].line + 1;
    rows = rows.subspan(1);
  }
  if (rows.empty()) return absl::OkStatus();
  const EdgeRow& row = rows[0];
  const int first = std::ranges::min(rows | std::views::transform(CountLeadingEmptyCells));
  const auto cell_count = std::ssize(row.cells) - first;
  if (row.text.starts_with('(') && row.text.contains(") (")) {
    return file.Error(row.line,
                      "the names of the nodes are tuples; apply NetworkX's "
                      "convert_node_labels_to_integers before writing the file");
  }
  if (!row.attributes.empty()) {
    columns.source = first;
    columns.target = first + 1;
    columns.count = first + 2;
    return absl::OkStatus();
  }
  if (cell_count == 2 && IsEdgeHeader(row)) {
    return file.Error(row.line, QuoteText(row.text),
                      " may be a header or an edge, because nodes have such names; make the first "
                      "line 'source,target', with the file's own separator");
  }
  if (cell_count > 3 || CountLeadingEmptyCells(row) > first || MayBeAdjacencyMatrix(rows, first)) {
    return file.Error(row.line, QuoteText(row.text),
                      " may be a row of an adjacency matrix or an adjacency list, a title or a "
                      "header; write one edge on each line, and ",
                      kEdgeHeaderAdvice);
  }
  if (columns.separator != ' ' && MayHaveRowNumbers(rows, first)) {
    return file.Error(row.line, "the first column may be row numbers or sources; ",
                      kEdgeHeaderAdvice, ", and name a column of row numbers 'id'");
  }
  columns.source = first;
  columns.target = first + 1;
  columns.count = first + (cell_count == 3 ? 3 : 2);
  if (cell_count == 3) columns.weight = first + 2;
  return absl::OkStatus();
}

}  // namespace

bool IsEdgeHeader(const EdgeRow& row) { return FindEndColumns(row, kEndColumnNames).has_value(); }

absl::StatusOr<EdgeColumns> FindEdgeColumns(const InputFile& file) {
  constexpr int kSampleSize = 100;
  constexpr int kMaxTitleRowCount = 10;
  EdgeColumns columns;
  columns.separator = DetectEdgeSeparator(file.text());
  EdgeRowReader reader(file.text(), columns.separator);
  const std::vector<EdgeRow> sample = reader.ReadSample(kSampleSize);
  const std::span<const EdgeRow> rows = sample;
  for (int i = 0; i < std::ssize(rows) && i <= kMaxTitleRowCount; ++i) {
    const auto ends = MatchEdgeHeader(rows[i], rows.subspan(i + 1));
    if (!ends) continue;
    for (const EdgeRow& title : rows.first(i)) {
      if (title.cells.size() != rows[i].cells.size()) continue;
      return file.Error(title.line, QuoteText(title.text), " may be a title or an edge, and line ",
                        rows[i].line, " a header or an edge; start a title with '# ', and ",
                        kEdgeHeaderAdvice);
    }
    HANNAN_RETURN_IF_ERROR(ReadEdgeHeader(file, rows[i], *ends, rows.subspan(i + 1), columns));
    return columns;
  }
  HANNAN_RETURN_IF_ERROR(InferEdgeColumns(file, rows, columns));
  return columns;
}

}  // namespace hannan
