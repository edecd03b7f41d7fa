#include "server/engine/games/registry.h"

#include <cmath>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "common/text.h"
#include "server/engine/formats/matrix_csv.h"
#include "server/engine/formats/nfg.h"
#include "server/engine/games/table_game.h"

namespace hannan {
namespace {

std::string GetLowercaseExtension(const std::string& name) {
  return absl::AsciiStrToLower(std::filesystem::path(name).extension().string());
}

bool IsWorkbook(const std::string& name) {
  return std::set<std::string>{".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}.contains(
      GetLowercaseExtension(name));
}

GameOr MakeFromFile(const v1::Game& spec, const GameFiles& files, const FormatOptions& format) {
  HANNAN_ASSIGN_OR_RETURN(const InputFile* file, FindFile(files, spec.file()));
  const std::string extension = GetLowercaseExtension(spec.file());
  if (!IsGameFile(spec.file())) {
    return Invalid(QuoteText(file->name), " must end in .nfg, .csv or .tsv");
  }
  if (IsWorkbook(spec.file())) {
    return Invalid(file->name, ": this is a workbook; save the sheet as CSV UTF-8");
  }
  if (extension == ".efg") {
    return Invalid(
        file->name,
        " is a game tree in extensive form; export its strategic form from Gambit as .nfg");
  }
  const InputFile* columns = nullptr;
  if (!spec.column_file().empty()) {
    if (extension == ".nfg") return Invalid("`column_file` requires a .csv or .tsv file");
    HANNAN_ASSIGN_OR_RETURN(columns, FindFile(files, spec.column_file()));
  }
  HANNAN_ASSIGN_OR_RETURN(
      Table table, extension == ".nfg" ? ReadNfg(*file) : ReadMatrixCsv(*file, columns, format));
  if (extension == ".nfg" && format.refuses_ambiguous_input) {
    HANNAN_RETURN_IF_ERROR(file->CheckUtf8());
  }
  return std::make_unique<TableGame>(std::move(table));
}

GameOr MakeGameOfKind(const v1::Game& spec, const GameFiles& files, const FormatOptions& format,
                      const Seating& seating) {
  using G = v1::Game;
  // clang-format off
  switch (spec.kind_case()) {
    case G::kFile: return MakeFromFile(spec, files, format);
    case G::kNormalForm: return MakeNormalForm(spec.normal_form(), format);
    case G::kCournot: return MakeCournot(spec.cournot(), seating);
    case G::kKelly: return Make(spec.kelly());
    case G::kClassic: return Make(spec.classic());
    case G::kRandom: return Make(spec.random());
    case G::kCongestion: return MakeCongestion(spec.congestion(), seating);
    case G::kMechanism: return MakeMechanism(spec.mechanism(), seating);
    case G::kPricing: return Make(spec.pricing());
    case G::kAuction: return MakeAuction(spec.auction(), format);
    case G::kStates: return MakeStates(spec.states(), spec.mixed(), files, format);
    case G::kRouting: return MakeRouting(spec.routing(), files, seating);
    case G::kNetwork: return MakeNetwork(spec.network(), files, format, seating);
    case G::kPopulation: return MakePopulation(spec.population(), files, format, seating);
    case G::KIND_NOT_SET: break;
  }
  // clang-format on
  return Invalid("no game is given; write one, such as {file: game.nfg}, or see `hannan list`");
}

}  // namespace

bool IsGameFile(const std::string& name) {
  return IsWorkbook(name) || std::set<std::string>{".nfg", ".efg", ".csv", ".tsv"}.contains(
                                 GetLowercaseExtension(name));
}

GameOr MakeGame(const v1::Game& spec, const GameFiles& files, const FormatOptions& format,
                const Seating& seating) {
  if (!spec.column_file().empty() && !spec.has_file()) {
    return PrependField("column_file", Invalid("requires a .csv or .tsv `file`"));
  }
  const auto* kind = v1::Game::descriptor()->FindFieldByNumber(spec.kind_case());
  GameOr game = PrependField(kind == nullptr ? "" : std::string(kind->name()),
                             MakeGameOfKind(spec, files, format, seating));
  if (!game.ok() || !spec.mixed() || spec.has_states()) return game;
  if (spec.has_mechanism()) return PrependField("mixed", Invalid("cannot go with a mechanism"));
  return PrependField("mixed", MakeMixedExtension(*std::move(game)));
}

std::vector<std::pair<std::string, std::string*>> ListFileFields(v1::Game& spec) {
  std::vector<std::pair<std::string, std::string*>> fields;
  if (spec.has_file()) fields.emplace_back("file", spec.mutable_file());
  if (!spec.column_file().empty()) fields.emplace_back("column_file", spec.mutable_column_file());
  if (!spec.routing().network().empty()) {
    fields.emplace_back("routing.network", spec.mutable_routing()->mutable_network());
  }
  if (!spec.routing().trips().empty()) {
    fields.emplace_back("routing.trips", spec.mutable_routing()->mutable_trips());
  }
  if (spec.network().has_edges()) {
    fields.emplace_back("network.edges", spec.mutable_network()->mutable_edges());
  }
  const auto add_nested = [&](const std::string& field, v1::Game& game) {
    for (const auto& [path, name] : ListFileFields(game)) {
      fields.emplace_back(absl::StrCat(field, ".", path), name);
    }
  };
  if (spec.network().has_edge_game()) {
    add_nested("network.edge_game", *spec.mutable_network()->mutable_edge_game());
  }
  if (spec.population().has_game()) {
    add_nested("population.game", *spec.mutable_population()->mutable_game());
  }
  for (int g = 0; g < spec.states().games_size(); ++g) {
    add_nested(MakeElementPath("states.games", g), *spec.mutable_states()->mutable_games(g));
  }
  return fields;
}

absl::StatusOr<const InputFile*> FindFile(const GameFiles& files, const std::string& name) {
  const auto found = files.find(name);
  if (found == files.end()) return Invalid("must name a file");
  return &found->second;
}

absl::StatusOr<std::vector<double>> ComputeThresholds(const std::vector<double>& probabilities) {
  std::vector<double> sums;
  double sum = 0;
  for (const double probability : probabilities) {
    HANNAN_RETURN_IF_ERROR(CheckRange(MakeElementPath("", std::ssize(sums)), probability, 0, 1));
    sums.push_back(sum += probability);
  }
  if (std::abs(sum - 1) > 1e-9) {
    return Invalid("must sum to 1, not ", absl::StrFormat("%.10g", sum),
                   "; a fraction such as 1/3 is exact");
  }
  for (double& threshold : sums) threshold /= sum;
  sums.pop_back();
  return sums;
}

absl::Status CheckPlayerCount(const std::string& field, Index player_count, int limit) {
  if (player_count >= 1 && player_count <= limit) return absl::OkStatus();
  return PrependField(field, Invalid("needs one entry for each of 1 to ", limit,
                                     " players, but has ", player_count));
}

}  // namespace hannan
