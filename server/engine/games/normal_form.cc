// A payoff table written out in the spec.
#include <cmath>

#include "absl/strings/str_join.h"
#include "common/text.h"
#include "server/engine/games/table_game.h"

namespace hannan {
namespace {

using google::protobuf::Value;

// Copies the block of a player's payoffs in which the players before `depth` have chosen.
absl::Status CopyPayoffs(const Value& block, int player, int depth, Index profile, Table& table) {
  if (depth == table.player_count()) {
    if (!block.has_number_value()) return Invalid("expected a finite number within +-1e30");
    table.payoff(player, profile) = block.number_value();
    return CheckFinite("", block.number_value());
  }
  const auto& entries = block.list_value().values();
  HANNAN_RETURN_IF_ERROR(CheckLength("", entries.size(), table.action_count(depth),
                                     absl::StrCat("action of player ", depth)));
  for (int a = 0; a < entries.size(); ++a) {
    const absl::Status status =
        CopyPayoffs(entries[a], player, depth + 1, profile + a * table.stride(depth), table);
    if (!status.ok()) return PrependField(MakeElementPath("", a), status);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Role>> ReadRoles(const v1::NormalForm& spec,
                                            const std::vector<Index>& counts) {
  const auto& labels = spec.actions().values();
  const Index player_count = std::ssize(counts);
  if (!labels.empty()) {
    HANNAN_RETURN_IF_ERROR(CheckLength("actions", labels.size(), player_count, "player"));
  }
  if (!spec.players().empty()) {
    HANNAN_RETURN_IF_ERROR(CheckLength("players", spec.players_size(), player_count, "player"));
  }
  std::vector<Role> roles;
  for (int i = 0; i < player_count; ++i) {
    roles.push_back({spec.players().empty() ? "" : spec.players(i), ActionSet::Finite(counts[i])});
    if (labels.empty()) continue;
    const auto& player_labels = labels[i].list_value().values();
    HANNAN_RETURN_IF_ERROR(
        CheckLength(MakeElementPath("actions", i), player_labels.size(), counts[i], "action"));
    for (const Value& label : player_labels) {
      roles.back().labels.push_back(label.has_number_value() ? FormatDouble(label.number_value())
                                                             : label.string_value());
    }
  }
  return roles;
}

absl::StatusOr<Table> CreateEmptyTable(const v1::NormalForm& spec, const std::string& field,
                                       const std::vector<Index>& counts) {
  HANNAN_RETURN_IF_ERROR(PrependField(field, Table::CountProfiles(counts)).status());
  HANNAN_ASSIGN_OR_RETURN(std::vector<Role> roles, ReadRoles(spec, counts));
  return Table(spec.title().empty() ? "Normal-form game" : spec.title(), std::move(roles));
}

absl::StatusOr<Table> ReadPairs(const v1::NormalForm& spec) {
  const auto& rows = spec.pairs().values();
  const int columns = rows.empty() ? 0 : rows[0].list_value().values_size();
  HANNAN_ASSIGN_OR_RETURN(Table table, CreateEmptyTable(spec, "pairs", {rows.size(), columns}));
  for (int r = 0; r < rows.size(); ++r) {
    const auto& cells = rows[r].list_value().values();
    const std::string row = MakeElementPath("pairs", r);
    HANNAN_RETURN_IF_ERROR(CheckLength(row, cells.size(), columns, "column"));
    for (int c = 0; c < columns; ++c) {
      const auto& pair = cells[c].list_value().values();
      if (pair.size() != 2) {
        return PrependField(
            MakeElementPath(row, c),
            Invalid("expected a pair of payoffs in square brackets, such as [3, 0]"));
      }
      for (int i = 0; i < 2; ++i) {
        HANNAN_RETURN_IF_ERROR(
            PrependField(MakeElementPath(MakeElementPath(row, c), i),
                         CopyPayoffs(pair[i], i, 2, r + c * table.stride(1), table)));
      }
    }
  }
  return table;
}

// IsSymmetric, IsConstantSum and FormatAsPairs require a two-player table.
bool IsSymmetric(const Table& table) {
  const auto first = table.rows(0);
  const auto second = table.rows(1);
  // The second test accepts the battle of the sexes, where one player's actions are reversed.
  return table.action_count(0) == table.action_count(1) &&
         (std::ranges::equal(first, second) ||
          std::equal(first.begin(), first.end(), second.rbegin()));
}

bool IsConstantSum(const Table& table) {
  const auto size = [&](Index p) {
    return std::abs(table.payoff(0, p)) + std::abs(table.payoff(1, p));
  };
  const auto sum = [&](Index p) { return table.payoff(0, p) + table.payoff(1, p); };
  for (Index p = 1; p < table.profile_count(); ++p) {
    if (std::abs(sum(p) - sum(0)) > 1e-15 * (size(p) + size(0))) return false;
  }
  return true;
}

std::string FormatAsPairs(const Table& table) {
  std::vector<std::string> rows(table.action_count(0));
  for (Index p = 0; p < table.profile_count(); ++p) {
    std::string& row = rows[table.GetAction(p, 0)];
    absl::StrAppend(&row, row.empty() ? "[" : ", [", FormatDouble(table.payoff(0, p)), ", ",
                    FormatDouble(table.payoff(1, p)), "]");
  }
  return absl::StrCat("[[", absl::StrJoin(rows, "], ["), "]]");
}

// Two matrices of two columns have the same shape as two rows of pairs. Fails if `payoffs` is
// probably such a table of pairs.
absl::Status CheckNotPairs(const v1::NormalForm& spec, const Table& table) {
  if (table.player_count() != 2 || table.action_count(0) < 2 || table.action_count(1) != 2) {
    return absl::OkStatus();
  }
  v1::NormalForm as_pairs;
  *as_pairs.mutable_pairs() = spec.payoffs();
  HANNAN_ASSIGN_OR_RETURN(const Table pairs, ReadPairs(as_pairs));
  const bool symmetric = IsSymmetric(pairs);
  if (IsSymmetric(table) || IsConstantSum(table) || !(symmetric || IsConstantSum(pairs))) {
    return absl::OkStatus();
  }
  return PrependField("payoffs",
                      Invalid("is ", symmetric ? "symmetric" : "constant-sum",
                              " only if read as a table of pairs. If it is one, write "
                              "`pairs` in place of `payoffs`. If you "
                              "do mean a matrix for each player, write that game as `pairs: ",
                              FormatAsPairs(table), "`"));
}

absl::StatusOr<Table> ReadPayoffs(const v1::NormalForm& parameters, const FormatOptions& format) {
  const auto& payoffs = parameters.payoffs().values();
  HANNAN_RETURN_IF_ERROR(CheckPlayerCount("payoffs", payoffs.size()));
  std::vector<Index> counts;
  for (const Value* block = &payoffs[0]; block->list_value().values_size() > 0;
       block = &block->list_value().values(0)) {
    counts.push_back(block->list_value().values_size());
  }
  if (std::ssize(counts) != payoffs.size()) {
    return PrependField("payoffs",
                        Invalid("needs one array per player, each with one axis per player, "
                                "such as [[[3, 0], [5, 1]], [[3, 5], [0, 1]]], but has ",
                                FormatCount(payoffs.size(), "array"), " of depth ", counts.size(),
                                ". A table of pairs goes under `pairs`"));
  }
  HANNAN_ASSIGN_OR_RETURN(Table table, CreateEmptyTable(parameters, "payoffs", counts));
  for (int i = 0; i < table.player_count(); ++i) {
    HANNAN_RETURN_IF_ERROR(
        PrependField(MakeElementPath("payoffs", i), CopyPayoffs(payoffs[i], i, 0, 0, table)));
  }
  if (format.refuses_ambiguous_input && !parameters.by_player()) {
    HANNAN_RETURN_IF_ERROR(CheckNotPairs(parameters, table));
  }
  return table;
}

}  // namespace

GameOr MakeNormalForm(const v1::NormalForm& spec, const FormatOptions& format) {
  if (spec.has_pairs() && spec.has_payoffs()) {
    return PrependField("pairs", Invalid("cannot go with `payoffs`; keep one"));
  }
  HANNAN_ASSIGN_OR_RETURN(Table table,
                          spec.has_pairs() ? ReadPairs(spec) : ReadPayoffs(spec, format));
  return std::make_unique<TableGame>(std::move(table));
}

}  // namespace hannan
