#include "server/engine/formats/tntp.h"

#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/limits.h"
#include "common/text.h"

namespace hannan {
namespace {

constexpr int kMaxNodeCount = 1'000'000;
// The metadata that affect the game. Other keys are ignored.
constexpr std::string_view kMetadataKeys[] = {"NUMBER OF NODES", "NUMBER OF LINKS",
                                              "FIRST THRU NODE", "TOLL FACTOR",
                                              "DISTANCE FACTOR", "TOTAL OD FLOW"};

// "<NAME> value" lines up to <END OF METADATA>, and then rows of tokens. '~' starts a comment.
struct TntpDocument {
  struct Row {
    int line;
    std::vector<std::string> tokens;
  };
  std::map<std::string, double> metadata;
  std::vector<Row> rows;
  int last_line = 0;
};

absl::StatusOr<TntpDocument> ParseTntpDocument(const InputFile& file) {
  HANNAN_RETURN_IF_ERROR(file.CheckText());
  TntpDocument document;
  bool in_body = false;
  const std::string text =
      absl::StrReplaceAll(std::string(file.text()), {{"\r\n", "\n"}, {"\r", "\n"}, {":", " : "}});
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++document.last_line;
    line = absl::StripAsciiWhitespace(line.substr(0, line.find('~')));
    if (in_body) {
      std::vector<std::string> tokens =
          absl::StrSplit(line, absl::ByAnyChar(" \t;"), absl::SkipEmpty());
      if (!tokens.empty()) document.rows.push_back({document.last_line, std::move(tokens)});
    } else if (const std::size_t end = line.find('>');
               absl::StartsWith(line, "<") && end != absl::string_view::npos) {
      const std::string name = absl::AsciiStrToUpper(line.substr(1, end - 1));
      in_body = name == "END OF METADATA";
      if (!std::ranges::contains(kMetadataKeys, name)) continue;
      const std::string token(absl::StripAsciiWhitespace(line.substr(end + 1)));
      const double value = ParseNumber(token).value_or(NAN);
      const bool is_integer = !name.ends_with("FACTOR") && !name.ends_with("FLOW");
      if (!(value >= 0 && value <= 1e20) || (is_integer && value != std::floor(value))) {
        return file.Error(document.last_line, "<", name, "> must be ",
                          is_integer ? "an integer" : "a number", " from 0 to 1e20, not ",
                          QuoteText(token));
      }
      if (document.metadata.emplace(name, value).first->second != value) {
        return file.Error(document.last_line, "<", name, "> is given twice; keep one");
      }
    }
  }
  if (!in_body) return file.Error(1, "a TNTP file has a line <END OF METADATA> before its data");
  return document;
}

// Parses tokens as numbers, and keeps the first error in `status`.
struct NumberReader {
  double Read(const TntpDocument::Row& row, std::size_t index, const char* description, double low,
              double high, bool is_integer) {
    const std::string token = index < row.tokens.size() ? row.tokens[index] : "";
    const double value = ParseNumber(token).value_or(NAN);
    if (value >= low && value <= high && (!is_integer || value == std::floor(value))) return value;
    status.Update(file.Error(row.line, "expected ", description, " from ", low, " to ", high,
                             ", found ", token.empty() ? "the end of the line" : QuoteText(token)));
    return low;
  }
  int ReadNode(const TntpDocument::Row& row, std::size_t index, int nodes) {
    return static_cast<int>(Read(row, index, "a node", 1, nodes, true));
  }
  double ReadReal(const TntpDocument::Row& row, std::size_t index, const char* description,
                  double low = 0, double high = 1e12) {
    return Read(row, index, description, low, high, false);
  }

  const InputFile& file;
  absl::Status status;
};

}  // namespace

absl::StatusOr<Network> ReadTntpNetwork(const InputFile& file, const CostFactors& factors) {
  HANNAN_ASSIGN_OR_RETURN(TntpDocument document, ParseTntpDocument(file));
  const double nodes = document.metadata["NUMBER OF NODES"];
  if (!(nodes >= 2 && nodes <= kMaxNodeCount)) {
    return file.Error(1, "a network file needs <NUMBER OF NODES>, from 2 to ", kMaxNodeCount);
  }
  const double first_through_node = document.metadata["FIRST THRU NODE"];
  if (first_through_node > nodes + 1) {
    return file.Error(1, "<FIRST THRU NODE> is ", first_through_node, ", beyond the last node, ",
                      nodes);
  }
  Network network{.nodes = static_cast<int>(nodes),
                  .first_through_node = static_cast<int>(first_through_node)};
  const double distance_factor = factors.distance.value_or(document.metadata["DISTANCE FACTOR"]);
  const double toll_factor = factors.toll.value_or(document.metadata["TOLL FACTOR"]);
  NumberReader reader{file, {}};
  for (const TntpDocument::Row& row : document.rows) {
    network.links.push_back(
        {reader.ReadNode(row, 0, network.nodes), reader.ReadNode(row, 1, network.nodes),
         reader.ReadReal(row, 2, "a capacity", 1e-6), reader.ReadReal(row, 4, "a free-flow time"),
         reader.ReadReal(row, 5, "a B"), reader.ReadReal(row, 6, "a power", 0, 20)});
    double& fixed_cost = network.links.back().fixed_cost;
    if (distance_factor > 0) fixed_cost += distance_factor * reader.ReadReal(row, 3, "a length");
    if (toll_factor > 0) fixed_cost += toll_factor * reader.ReadReal(row, 8, "a toll");
    if (row.tokens.size() != document.rows[0].tokens.size()) {
      reader.status.Update(file.Error(row.line, "this link has ", row.tokens.size(),
                                      " fields, and the first has ",
                                      document.rows[0].tokens.size()));
    }
    HANNAN_RETURN_IF_ERROR(reader.status);
  }
  if (const double links = document.metadata["NUMBER OF LINKS"];
      links != static_cast<double>(network.links.size())) {
    return file.Error(document.last_line, "<NUMBER OF LINKS> is ", links, ", but the file has ",
                      network.links.size(), "; is it truncated?");
  }
  return network;
}

absl::StatusOr<std::vector<Trip>> ReadTntpTrips(const InputFile& file, int nodes) {
  HANNAN_ASSIGN_OR_RETURN(const TntpDocument document, ParseTntpDocument(file));
  std::vector<Trip> trips;
  std::set<std::pair<int, int>> seen;
  NumberReader reader{file, {}};
  int origin = 0;
  double total = 0;
  for (const TntpDocument::Row& row : document.rows) {
    const bool is_origin_row = absl::EqualsIgnoreCase(row.tokens[0], "Origin");
    if (is_origin_row) origin = reader.ReadNode(row, 1, nodes);
    for (std::size_t w = is_origin_row ? 2 : 0; w < row.tokens.size() && reader.status.ok();
         w += 3) {
      if (origin == 0 || w + 2 >= row.tokens.size() || row.tokens[w + 1] != ":") {
        return file.Error(row.line,
                          "expected `Origin N`, and after it entries such as `2 : 100.0;`");
      }
      const Trip trip{origin, reader.ReadNode(row, w, nodes),
                      reader.ReadReal(row, w + 2, "a demand")};
      total += trip.demand;
      if (trip.demand == 0 || trip.destination == origin) continue;
      if (!seen.emplace(origin, trip.destination).second) {
        return file.Error(row.line, "the trip from ", origin, " to ", trip.destination,
                          " is given twice");
      }
      trips.push_back(trip);
    }
    HANNAN_RETURN_IF_ERROR(reader.status);
  }
  // Published totals are rounded.
  const auto declared_total = document.metadata.find("TOTAL OD FLOW");
  if (declared_total != document.metadata.end() &&
      !(std::abs(total - declared_total->second) <= 1e-5 * total + 0.05)) {
    return file.Error(document.last_line, "<TOTAL OD FLOW> is ",
                      FormatDouble(declared_total->second), ", but the trips add up to ",
                      FormatDouble(total), "; is the file truncated?");
  }
  if (trips.empty() || std::ssize(trips) > limits::kMaxPlayers) {
    return file.Error(1, "needs 1 to ", FormatCount(limits::kMaxPlayers, "trip"),
                      " with demand, but has ", trips.size());
  }
  return trips;
}

}  // namespace hannan
