#include "server/engine/formats/edge_list.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/limits.h"
#include "server/engine/base/resource_limits.h"
#include "server/engine/formats/edge_columns.h"
#include "server/engine/formats/node_table.h"

namespace hannan {
namespace {

struct ListedEdge {
  std::int32_t source, target;
  int line;
  double weight;
};

// Parses the weights of one file, which must agree on the decimal mark.
class EdgeWeightParser {
 public:
  EdgeWeightParser(const InputFile& file, char separator) : file_(file), separator_(separator) {}

  absl::StatusOr<double> ParseCell(std::string_view cell, int line) {
    std::optional<double> weight;
    const std::size_t comma = cell.find(',');
    if (comma == std::string_view::npos) {
      weight = ParseNumber(cell);
      if (point_line_ == 0 && cell.contains('.')) point_line_ = line;
    } else {
      weight = ParseNumber(std::string(cell).replace(comma, 1, "."));
      if (comma_line_ == 0) comma_line_ = line;
      has_decimal_comma_ |=
          separator_ == ';' || cell.size() != comma + 4 || std::abs(weight.value_or(0)) < 1;
    }
    if (weight && std::abs(*weight) <= limits::kMaxMagnitude) return *weight;
    if (weight) {
      return file_.Error(line, "the weight ", QuoteText(cell), " must be finite, and at most ",
                         limits::kMaxMagnitude, " in magnitude");
    }
    return file_.Error(line, "the weight ", QuoteText(cell),
                       " is not a number; write it with no unit or thousands separator, "
                       "or quote a name that contains the separator, "
                       "or start a title with '# ', or ",
                       kEdgeHeaderAdvice);
  }

  // Parses a Python dictionary such as "{'weight': np.float64(0.5), 'color': 'red'}".
  absl::StatusOr<double> ParseAttributes(std::string_view text, int line) {
    constexpr std::string_view kKey = "'weight':";
    const std::size_t key = text.find(kKey);
    if (key == std::string_view::npos) return 1.0;
    text.remove_prefix(key + kKey.size());
    while (text.starts_with(' ')) text.remove_prefix(1);
    text = text.substr(0, text.find_first_of(",}"));
    if (text.starts_with("np.") && text.ends_with(')') && text.contains('(')) {
      text.remove_prefix(text.find('(') + 1);
      text.remove_suffix(1);
    }
    return ParseCell(text, line);
  }

  absl::Status CheckDecimalMarks() const {
    if (comma_line_ == 0 || (has_decimal_comma_ && point_line_ == 0)) return absl::OkStatus();
    return file_.Error(comma_line_,
                       "the comma in this weight may be a decimal comma or a thousands separator; "
                       "write all weights with a decimal point and no thousands separator");
  }

 private:
  const InputFile& file_;
  char separator_;
  int comma_line_ = 0;  // The first line with a comma in its weight, or 0.
  int point_line_ = 0;
  bool has_decimal_comma_ = false;
};

absl::Status CheckEdgeListFormat(const InputFile& file) {
  if (file.content.starts_with("PK\x03\x04") || file.content.starts_with("\xD0\xCF\x11\xE0")) {
    return file.Error(1, "this is a workbook or an archive; save the edges as CSV UTF-8");
  }
  if (file.content.starts_with("\x1F\x8B")) {
    return file.Error(1, "the file is compressed; decompress it with gunzip");
  }
  for (const auto& [prefix, format] :
       {std::pair("%%MatrixMarket", "Matrix Market"), std::pair("<?xml", "XML"),
        std::pair("graph [", "GML"), std::pair("*vertices", "Pajek")}) {
    if (!absl::StartsWithIgnoreCase(std::string(file.text().substr(0, 20)), prefix)) continue;
    return file.Error(
        1, "the format is ", format,
        "; convert the file to an edge list, with a source and a target on each line");
  }
  return file.CheckText();
}

absl::Status CheckEdgeRow(const InputFile& file, const EdgeColumns& columns, const EdgeRow& row,
                          bool directed) {
  const auto get_cell = [&](int column) {
    return column < std::ssize(row.cells) ? row.cells[column] : std::string_view();
  };
  if (row.has_unclosed_quote) {
    return file.Error(row.line,
                      "a quote is not closed on this line; is the file truncated, or does a name "
                      "contain a line break?");
  }
  if (std::ssize(row.cells) > columns.count) {
    return file.Error(row.line, QuoteText(row.text), " has ", row.cells.size(), " cells, expected ",
                      columns.count,
                      "; give every edge the same columns, and quote a name or a weight that "
                      "contains the separator");
  }
  if (get_cell(columns.source).empty() || get_cell(columns.target).empty()) {
    return file.Error(row.line, QuoteText(row.text),
                      " lacks a source or a target; separate them as on the other lines, start a "
                      "comment with '# ', and list a node without edges as a self-loop");
  }
  if (columns.weight && get_cell(*columns.weight).empty()) {
    return file.Error(row.line, QuoteText(row.text),
                      " has no weight; give a weight to every edge or to none");
  }
  if (columns.type && absl::EqualsIgnoreCase(std::string(get_cell(*columns.type)),
                                             directed ? "undirected" : "directed")) {
    return file.Error(row.line, "the edge's type is ", QuoteText(get_cell(*columns.type)),
                      "; set `directed: ", directed ? "false" : "true",
                      "`, or delete the column of types");
  }
  return absl::OkStatus();
}

// A first row without a weight may be a header with unknown names. It is an edge if its names are
// of the same kind as the others: integers among integers, or else names that occur again.
absl::Status CheckFirstRowIsEdge(const InputFile& file, const EdgeColumns& columns,
                                 std::span<const ListedEdge> edges) {
  if (columns.has_header || edges.size() < 2) return absl::OkStatus();
  EdgeRowReader reader(file.text(), columns.separator);
  std::vector<EdgeRow> rows = reader.ReadSample(100);
  std::erase_if(rows, [&](const EdgeRow& row) { return row.line < columns.first_line; });
  if (rows.size() < 2 || !rows[0].attributes.empty()) return absl::OkStatus();
  const auto has_integers = [&](const EdgeRow& row) {
    return !NormalizeIntegerName(row.cells[columns.source]).empty() &&
           !NormalizeIntegerName(row.cells[columns.target]).empty();
  };
  // The header of unnamed columns in pandas is "0,1" or "0,1,2".
  if (has_integers(rows[0]) ? has_integers(rows[1]) : columns.weight.has_value()) {
    return absl::OkStatus();
  }
  const int last_index = std::max(edges[0].source, edges[0].target);
  if (std::ranges::any_of(edges.subspan(1), [&](const ListedEdge& edge) {
        return std::min(edge.source, edge.target) <= last_index;
      })) {
    return absl::OkStatus();
  }
  return file.Error(rows[0].line, QuoteText(rows[0].text),
                    " may be a header, a title or an edge, because no other line has these nodes; ",
                    kEdgeHeaderAdvice);
}

// Returns the file's edges, whose ends are indices into `nodes`.
absl::StatusOr<std::vector<ListedEdge>> ReadListedEdges(const InputFile& file,
                                                        const EdgeColumns& columns, bool directed,
                                                        EdgeRowReader& reader, NodeTable& nodes) {
  constexpr int kNodesPerMemoryCheck = 1 << 16;
  constexpr double kBytesPerNode = 160;
  const std::string subject = "reading " + file.name;
  const std::string_view text = file.text();
  // An edge takes a line of at least four bytes.
  const auto max_edge_count =
      1 + std::min(std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r')),
                   std::ssize(text) / 4);
  HANNAN_RETURN_IF_ERROR(
      CheckAllocation(static_cast<double>(max_edge_count) *
                          (sizeof(ListedEdge) + sizeof(EdgeList::Edge) + sizeof(double)),
                      subject, "use a smaller graph"));
  std::vector<ListedEdge> edges;
  edges.reserve(max_edge_count);
  EdgeWeightParser weights(file, columns.separator);
  int checked_node_count = 0;
  for (EdgeRow row; reader.ReadRow(row);) {
    if (row.line < columns.first_line) continue;
    if (row.may_be_comment && !(columns.has_header && columns.source > 0)) {
      if (std::ssize(row.cells) != columns.count || IsEdgeHeader(row)) continue;
      return file.Error(row.line, QuoteText(row.text),
                        " may be a comment or an edge; put a space after the comment's '",
                        std::string(1, row.text[0]), "', or quote the name");
    }
    HANNAN_RETURN_IF_ERROR(CheckEdgeRow(file, columns, row, directed));
    const int old_node_count = nodes.size();
    ListedEdge edge{nodes.FindOrAdd(row.cells[columns.source], row.line),
                    nodes.FindOrAdd(row.cells[columns.target], row.line), row.line, 1};
    if (nodes.size() == old_node_count + 2 && !edges.empty() && row.attributes.empty() &&
        absl::ascii_isalpha(row.cells[columns.source][0]) && IsEdgeHeader(row) &&
        !absl::StartsWithIgnoreCase(std::string(row.cells[columns.source]), "node")) {
      return file.Error(row.line, QuoteText(row.text),
                        " is a header among the edges; keep only a header above the first edge");
    }
    if (columns.weight) {
      HANNAN_ASSIGN_OR_RETURN(edge.weight, weights.ParseCell(row.cells[*columns.weight], row.line));
    } else if (!row.attributes.empty()) {
      HANNAN_ASSIGN_OR_RETURN(edge.weight, weights.ParseAttributes(row.attributes, row.line));
    }
    edges.push_back(edge);
    if (nodes.size() > limits::kMaxPlayers || std::ssize(edges) > limits::kMaxEdges) {
      return file.Error(row.line, "a graph has at most ", FormatCount(limits::kMaxPlayers, "node"),
                        " and ", FormatCount(limits::kMaxEdges, "edge"));
    }
    if (nodes.size() >= checked_node_count + kNodesPerMemoryCheck) {
      checked_node_count = nodes.size();
      HANNAN_RETURN_IF_ERROR(
          CheckAllocation(kBytesPerNode * nodes.size(), subject, "use a smaller graph"));
    }
  }
  HANNAN_RETURN_IF_ERROR(weights.CheckDecimalMarks());
  return edges;
}

// Adds the distinct edges to `graph`. They are sorted, so that the order of the lines does not
// affect the rounding of sums over neighbours.
absl::Status AddDistinctEdges(const InputFile& file, bool directed, std::vector<ListedEdge> edges,
                              EdgeList& graph) {
  std::erase_if(edges, [](const ListedEdge& edge) { return edge.source == edge.target; });
  for (ListedEdge& edge : edges) {
    if (!directed && edge.source > edge.target) std::swap(edge.source, edge.target);
  }
  const auto get_key = [](const ListedEdge& edge) {
    return std::int64_t{edge.source} << 32 | edge.target;
  };
  std::ranges::sort(edges, [&](const ListedEdge& a, const ListedEdge& b) {
    return get_key(a) != get_key(b) ? get_key(a) < get_key(b) : a.line < b.line;
  });
  const bool is_weighted =
      std::ranges::any_of(edges, [](const ListedEdge& edge) { return edge.weight != 1; });
  graph.edges.reserve(edges.size());
  if (is_weighted) graph.weights.reserve(edges.size());
  const ListedEdge* previous = nullptr;
  for (const ListedEdge& edge : edges) {
    if (previous != nullptr && get_key(*previous) == get_key(edge)) {
      if (previous->weight == edge.weight) continue;
      return file.Error(edge.line, "this edge has the weight ", FormatDouble(edge.weight),
                        ", but line ", previous->line, " gives it ", FormatDouble(previous->weight),
                        "; list it once",
                        directed ? "" : ", or set `directed: true` if its two directions differ");
    }
    previous = &edge;
    graph.edges.push_back({edge.source, edge.target});
    if (is_weighted) graph.weights.push_back(edge.weight);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<EdgeList> ReadEdgeList(const InputFile& file, bool directed,
                                      std::optional<int> node_count) {
  if (node_count) HANNAN_RETURN_IF_ERROR(CheckRange("size", *node_count, 1, limits::kMaxPlayers));
  HANNAN_RETURN_IF_ERROR(CheckEdgeListFormat(file));
  HANNAN_ASSIGN_OR_RETURN(const EdgeColumns columns, FindEdgeColumns(file));
  EdgeRowReader reader(file.text(), columns.separator);
  NodeTable nodes(file);
  HANNAN_ASSIGN_OR_RETURN(std::vector<ListedEdge> edges,
                          ReadListedEdges(file, columns, directed, reader, nodes));
  if (edges.empty() && !node_count) {
    return file.Error(1, "the file has no edges; write a source and a target on each line");
  }
  HANNAN_RETURN_IF_ERROR(CheckFirstRowIsEdge(file, columns, edges));
  EdgeList graph;
  HANNAN_ASSIGN_OR_RETURN(const std::vector<int> numbers, nodes.NumberNodes(node_count, graph));
  for (ListedEdge& edge : edges) {
    edge.source = numbers[edge.source];
    edge.target = numbers[edge.target];
  }
  HANNAN_RETURN_IF_ERROR(AddDistinctEdges(file, directed, std::move(edges), graph));
  return graph;
}

}  // namespace hannan
