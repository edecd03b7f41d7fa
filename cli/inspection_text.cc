#include "cli/inspection_text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/text_table.h"
#include "common/text.h"

namespace hannan {
namespace {

using google::protobuf::ListValue;
using Rows = std::vector<std::vector<std::string>>;

std::string FormatValue(double value) { return absl::StrFormat("%.10g", value + 0.0); }

std::string FormatSection(const std::string& heading, Rows rows) {
  constexpr std::size_t kMaxRowsShown = 100;
  if (rows.empty()) return absl::StrCat("\n", heading, ": none\n");
  const std::size_t hidden_count = rows.size() - std::min(rows.size(), kMaxRowsShown);
  rows.resize(rows.size() - hidden_count);
  return absl::StrCat(
      "\n", heading, ":\n", FormatTable(rows, "  "),
      hidden_count == 0 ? "" : absl::StrCat("  ... and ", hidden_count, " more with --json\n"));
}

std::vector<double> ToDoubles(const google::protobuf::Value& list) {
  std::vector<double> numbers;
  for (const auto& value : list.list_value().values()) numbers.push_back(value.number_value());
  return numbers;
}

class InspectionFormatter {
 public:
  explicit InspectionFormatter(const v1::Inspection& inspection) : inspection_(inspection) {}

  std::string Format() const {
    Rows players;
    for (const auto& player : inspection_.players()) {
      players.push_back(
          {std::to_string(players.size()), player.name(),
           player.action_set() + (player.context().empty()
                                      ? ""
                                      : ", told its " + absl::StrJoin(player.context(), " and ")),
           SanitizeText(absl::StrJoin(player.actions(), ", "), 200)});
    }
    std::string text = inspection_.game() + "\n" + FormatSection("Players", players);
    if (inspection_.has_payoffs()) text += FormatPayoffs();
    if (inspection_.has_generic()) text += FormatFiniteAnalysis();
    if (inspection_.has_equilibrium()) {
      text += FormatSection("The only equilibrium", CreateStrategyRows(inspection_.equilibrium()));
    }
    if (inspection_.has_monotonicity()) {
      const v1::Monotonicity& monotonicity = inspection_.monotonicity();
      absl::StrAppend(
          &text, "\nWeighted Hessian negative definite: ",
          monotonicity.monotone() ? "yes, with beta = " + FormatValue(monotonicity.beta()) : "no",
          "\n  weights ", SanitizeText(absl::StrJoin(monotonicity.weights(), ", "), 200), "\n");
    }
    for (int s = 0; s < inspection_.states_size(); ++s) {
      absl::StrAppend(&text, "\nState ", s,
                      ", if it lasted: ", InspectionFormatter(inspection_.states(s)).Format());
    }
    if (!inspection_.theorems().empty()) text += "\nTheorems:\n";
    for (const v1::Theorem& theorem : inspection_.theorems()) {
      absl::StrAppend(&text, "  ", theorem.name(),
                      theorem.applies() ? " applies." : " does not apply.", "\n    ",
                      theorem.detail(), "\n");
    }
    return absl::StrCat(text, "\n", absl::StrJoin(inspection_.notes(), "\n"), "\n");
  }

  std::string FormatPayoffs() const {
    const auto& players = inspection_.players();
    if (players.size() == 2 && players[1].actions_size() <= 10) {
      Rows rows = {{""}};
      rows[0].insert(rows[0].end(), players[1].actions().begin(), players[1].actions().end());
      for (int a = 0; a < players[0].actions_size(); ++a) {
        rows.push_back({GetActionLabel(0, a)});
        for (int b = 0; b < players[1].actions_size(); ++b) {
          rows.back().push_back(FormatProfilePayoffs({a, b}));
        }
      }
      return FormatSection(
          absl::StrCat("Payoffs (", GetPlayerName(0), " picks the row and is paid first; ",
                       GetPlayerName(1), " picks the column)"),
          rows);
    }
    Rows rows(1);
    for (const auto& player : players) rows[0].push_back(player.name());
    rows[0].emplace_back("payoffs, in the same order");
    std::vector<int> profile(players.size());
    for (int carry = 0; carry >= 0;) {
      rows.emplace_back();
      for (int i = 0; i < players.size(); ++i) rows.back().push_back(GetActionLabel(i, profile[i]));
      rows.back().push_back(FormatProfilePayoffs(profile));
      for (carry = players.size() - 1; carry >= 0; --carry) {
        if (++profile[carry] < players[carry].actions_size()) break;
        profile[carry] = 0;
      }
    }
    return FormatSection("Payoffs", rows);
  }

 private:
  const std::string& GetPlayerName(int player) const { return inspection_.players(player).name(); }
  const std::string& GetActionLabel(int player, double action) const {
    return inspection_.players(player).actions(static_cast<int>(action));
  }

  std::string FormatStrategy(int player, const std::vector<double>& x) const {
    std::vector<std::string> parts;
    for (int k = 0; k < std::ssize(x); ++k) {
      if (inspection_.players(player).actions().empty()) {
        parts.push_back(FormatValue(x[k]));
      } else if (x[k] > 0) {
        parts.push_back(absl::StrCat(GetActionLabel(player, k), ": ", FormatValue(x[k])));
      }
    }
    return absl::StrJoin(parts, ", ");
  }

  Rows CreateStrategyRows(const ListValue& point) const {
    Rows rows;
    // With groups, `players` lists seats. Only continuous games then have a known equilibrium.
    const bool has_groups = point.values_size() > inspection_.players_size();
    for (int i = 0; i < point.values_size(); ++i) {
      rows.push_back({has_groups ? absl::StrCat("Player ", i) : GetPlayerName(i),
                      FormatStrategy(has_groups ? 0 : i, ToDoubles(point.values(i)))});
    }
    return rows;
  }

  std::string FormatProfilePayoffs(const std::vector<int>& profile) const {
    std::vector<std::string> payoffs;
    for (const auto& player_payoffs : inspection_.payoffs().values()) {
      const google::protobuf::Value* value = &player_payoffs;
      for (const int action : profile) value = &value->list_value().values(action);
      payoffs.push_back(FormatValue(value->number_value()));
    }
    return absl::StrJoin(payoffs, ", ");
  }

  Rows CreateDominanceRows() const {
    Rows rows;
    for (const v1::Dominance& d : inspection_.dominated()) {
      std::vector<std::string> dominators;
      if (d.has_by_action()) {
        dominators.push_back(absl::StrCat("by ", GetActionLabel(d.player(), d.by_action()),
                                          " with gap ", FormatValue(d.action_gap())));
      }
      if (!d.by_mixture().empty()) {
        dominators.push_back(
            absl::StrCat("by the mixture (",
                         FormatStrategy(d.player(), {d.by_mixture().begin(), d.by_mixture().end()}),
                         ") with gap ", FormatValue(d.gap())));
      }
      rows.push_back({absl::StrCat("pass ", d.pass()), GetPlayerName(d.player()),
                      GetActionLabel(d.player(), d.action()), absl::StrJoin(dominators, "; ")});
    }
    return rows;
  }

  std::string FormatFiniteAnalysis() const {
    Rows pure_rows;
    int strict_index = 0;  // Both lists are in the same order.
    for (const auto& entry : inspection_.pure_equilibria().values()) {
      const std::vector<double> profile = ToDoubles(entry);
      std::vector<std::string> labels;
      for (int i = 0; i < std::ssize(profile); ++i) labels.push_back(GetActionLabel(i, profile[i]));
      const bool is_strict =
          strict_index < inspection_.strict_equilibria().values_size() &&
          ToDoubles(inspection_.strict_equilibria().values(strict_index)) == profile;
      strict_index += is_strict ? 1 : 0;
      pure_rows.push_back({std::to_string(pure_rows.size()),
                           absl::StrCat("(", absl::StrJoin(labels, ", "), ")"),
                           is_strict ? "strict" : "not strict"});
    }
    const v1::GlobalStability& stability = inspection_.global_stability();
    std::string text = absl::StrCat(
        FormatSection("Strictly dominated actions", CreateDominanceRows()),
        FormatSection("Pure equilibria", pure_rows),
        "\nGeneric: ", inspection_.generic() ? "yes" : "no", "\nInequality (6) holds everywhere: ",
        stability.holds() ? "yes, with mu = " + FormatValue(stability.mu())
                          : "no, as " + stability.reason(),
        "\n");
    if (!inspection_.has_constant_sum()) return text;
    return text + FormatSection(
                      absl::StrCat("Constant sum ", FormatValue(inspection_.constant_sum().sum()),
                                   ", with value ", FormatValue(inspection_.constant_sum().value()),
                                   " to ", GetPlayerName(0), ". Optimal strategies"),
                      CreateStrategyRows(inspection_.constant_sum().strategies()));
  }

  const v1::Inspection& inspection_;
};

}  // namespace

std::string FormatInspection(const v1::Inspection& inspection) {
  return InspectionFormatter(inspection).Format();
}

std::string FormatPayoffTable(const v1::Inspection& inspection) {
  return absl::StrCat(inspection.game(), InspectionFormatter(inspection).FormatPayoffs(), "\n");
}

}  // namespace hannan
