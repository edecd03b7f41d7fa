#include "server/studies/tournament/roster.h"

#include <unistd.h>

#include <iostream>
#include <map>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"
#include "server/engine/formats/csv.h"
#include "server/engine/spec/yaml.h"

namespace hannan {
namespace {

// Runs a file with its directory last on sys.path, so that a random.py there shadows no module.
constexpr char kPythonLauncher[] =
    "import sys; sys.path.append(sys.path.pop(0)); del sys.argv[0]; import runpy; "
    "runpy.run_path(sys.argv[0], run_name='__main__')";

struct RosterColumns {
  std::vector<std::size_t> name;  // One column, or those of the first and last name.
  std::optional<std::size_t> command;
  std::optional<std::size_t> protocol;
  // The column `name`, if only one of the first and last name has a column. It may hold the other
  // part, or the full name.
  std::optional<std::size_t> generic_name;
};

RosterColumns FindRosterColumns(const CsvRow& row, const FormatOptions& format) {
  // Keyed by the heading's letters and digits, in lower case.
  std::map<std::string, std::size_t> headings;
  for (std::size_t c = 0; c < row.cells.size(); ++c) {
    std::string letters = absl::AsciiStrToLower(row.cells[c]);
    std::erase_if(letters, [](char letter) { return !absl::ascii_isalnum(letter); });
    headings.emplace(letters, c);
  }
  const auto find = [&](std::initializer_list<const char*> names) -> std::optional<std::size_t> {
    for (const char* name : names) {
      if (headings.contains(name)) return headings[name];
    }
    return std::nullopt;
  };
  RosterColumns columns{.command = find({"command"})};
  if (columns.command) columns.protocol = find({"protocol"});
  const auto first = find({"firstname", "givenname"});
  const auto last = find({"lastname", "surname", "familyname"});
  if (const auto full_name = find({"name", "fullname", "studentname", "teamname"})) {
    columns.name = {*full_name};
    if (format.reads_extended_syntax && full_name == find({"name"}) &&
        first.has_value() != last.has_value()) {
      columns.name = {first.value_or(*full_name), last.value_or(*full_name)};
      columns.generic_name = full_name;
    }
  } else if (first && last) {
    columns.name = {*first, *last};
  } else if (const auto other = find({"student", "entrant", "team"})) {
    columns.name = {*other};
  }
  return columns;
}

std::string GetCell(const CsvRow& row, std::size_t column) {
  return column < row.cells.size() ? row.cells[column] : "";
}

std::string GetEntrantName(const CsvRow& row, const RosterColumns& columns) {
  const auto padded_cell = [&](std::size_t c) {
    return absl::StrCat(" ", absl::StrReplaceAll(GetCell(row, c), {{",", " "}}), " ");
  };
  std::string name;
  for (const std::size_t c : columns.name) {
    const bool is_repeated = columns.generic_name &&
                             padded_cell(c) != padded_cell(*columns.generic_name) &&
                             absl::StrContains(padded_cell(*columns.generic_name), padded_cell(c));
    if (!is_repeated) name += GetCell(row, c) + " ";
  }
  return name;
}

// A gradebook export has a "Points Possible" row below its header.
bool IsPointsPossible(const CsvRow& row) {
  return std::ranges::any_of(row.cells, [](const std::string& cell) {
    return absl::EqualsIgnoreCase(cell, "points possible");
  });
}

// Splits `command` at whitespace outside quotes. Returns nullopt if a quote is not closed.
std::optional<std::vector<std::string>> SplitCommand(const std::string& command) {
  std::vector<std::string> words;
  char quote = 0;
  bool is_between_words = true;
  for (const char c : command) {
    if (quote == 0 && absl::ascii_isspace(c)) {
      is_between_words = true;
      continue;
    }
    if (std::exchange(is_between_words, false)) words.emplace_back();
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return quote == 0 ? std::optional(words) : std::nullopt;
}

}  // namespace

absl::StatusOr<std::vector<Entrant>> ReadRoster(const InputFile& file, const Path& directory,
                                                const FormatOptions& format) {
  HANNAN_ASSIGN_OR_RETURN(const Csv csv, ReadCsv(file));
  const auto header = std::ranges::find_if(
      csv.rows, [&](const CsvRow& row) { return !FindRosterColumns(row, format).name.empty(); });
  if (header == csv.rows.end()) {
    return file.Error(1, "no column has the header `name`; add a header row");
  }
  const RosterColumns columns = FindRosterColumns(*header, format);
  std::vector<Entrant> entrants;
  std::map<std::string, std::ptrdiff_t> line_numbers;
  for (const CsvRow& row : std::span(header + 1, csv.rows.end())) {
    if (row.cells == header->cells) continue;  // A repeated header.
    if (format.reads_extended_syntax && IsPointsPossible(row)) continue;
    std::string name = GetEntrantName(row, columns);
    if (!IsUtf8(name)) {
      return file.Error(row.line, "the name is not UTF-8; save the file as CSV UTF-8");
    }
    name = SanitizeText(name, 100);
    absl::RemoveExtraAsciiWhitespace(&name);
    if (name.empty()) {
      // A gradebook export has a row of column notes above "Points Possible".
      if (&row != &csv.rows.back() && IsPointsPossible(*(&row + 1))) continue;
      return file.Error(row.line, "this row has no name; add one, or delete the row");
    }
    if (row.cells.size() > header->cells.size()) {
      return file.Error(row.line, "this row has ", row.cells.size(), " cells, but the header has ",
                        header->cells.size(), "; put a name with a comma in quotes");
    }
    if (!line_numbers.emplace(name, row.line).second) {
      return file.Error(row.line, QuoteText(name), " is on line ", line_numbers[name],
                        " too; names must be unique");
    }
    const auto command = SplitCommand(columns.command ? GetCell(row, *columns.command) : "");
    if (!command) return file.Error(row.line, "a quote in the command is never closed");
    entrants.push_back({name, *command, directory});
    const std::string protocol = columns.protocol ? GetCell(row, *columns.protocol) : "";
    if (!protocol.empty() && !v1::Protocol_Parse("PROTOCOL_" + absl::AsciiStrToUpper(protocol),
                                                 &entrants.back().protocol)) {
      return file.Error(row.line, "unknown protocol ", QuoteText(protocol), ". ",
                        FormatSuggestion(protocol, GetYamlEnumNames(*v1::Protocol_descriptor())));
    }
    for (std::size_t c = 0; c < header->cells.size(); ++c) {
      if (c != columns.command && c != columns.protocol) {
        entrants.back().roster_cells.emplace_back(header->cells[c], GetCell(row, c));
      }
    }
  }
  if (entrants.empty()) {
    return file.Error(header->line, "no name follows the header row; add a row for each entrant");
  }
  return entrants;
}

absl::StatusOr<std::vector<Entrant>> ReadAgentDirectory(const Path& directory) {
  std::error_code error;
  const std::set<Path> paths(std::filesystem::directory_iterator(directory, error), {});
  errno = error.value();
  if (error) return FileError("read the directory", directory);
  std::vector<Entrant> entrants;
  for (const Path& path : paths) {
    const std::string file = path.filename();
    if (file.starts_with('.') || file.starts_with('_')) continue;
    const bool is_subdirectory = std::filesystem::is_directory(path, error);
    Path program = path;
    if (is_subdirectory) program /= PathExists(path / "run") ? "run" : "agent.py";
    const bool is_python = program.extension() == ".py";
    if (access(program.c_str(), is_python ? R_OK : X_OK) != 0) {
      if (!is_subdirectory) {
        std::cerr << "hannan: skipped " << SanitizeText(path.string(), 500)
                  << ": it is neither a readable .py file nor executable\n";
        continue;
      }
      return Invalid(path.string(),
                     " has no program `run` and no agent.py; add one, or start its name with _");
    }
    Entrant entrant{SanitizeText(is_subdirectory ? file : path.stem().string(), 100),
                    {"./" + program.filename().string()},
                    program.parent_path()};
    entrant.submission_path = path;
    if (is_python && !is_subdirectory) {
      entrant.command.insert(entrant.command.begin(), {"-c", kPythonLauncher});
    }
    if (is_python) entrant.command.insert(entrant.command.begin(), "python3");
    entrants.push_back(std::move(entrant));
  }
  if (entrants.empty()) return Invalid(directory.string(), " holds no program or .py file");
  return entrants;
}

}  // namespace hannan
