#include "server/engine/analysis/inspection.h"

#include "absl/strings/str_join.h"
#include "common/text.h"
#include "server/engine/analysis/dominance.h"
#include "server/engine/analysis/matrix_game.h"
#include "server/engine/analysis/monotonicity.h"
#include "server/engine/analysis/pure_equilibria.h"
#include "server/engine/analysis/unique_equilibrium.h"

namespace hannan {
namespace {

using google::protobuf::ListValue;
constexpr Index kMaxListLength = 100'000;

template <class Numbers>
void AppendList(const Numbers& numbers, ListValue& out) {
  ListValue& list = *out.add_values()->mutable_list_value();
  for (const double number : numbers) list.add_values()->set_number_value(number);
}

void AppendPayoffs(const Table& table, int player, int depth, Index profile,
                   google::protobuf::Value& out) {
  if (depth == table.player_count()) return out.set_number_value(table.payoff(player, profile));
  for (Index a = 0; a < table.action_count(depth); ++a) {
    AppendPayoffs(table, player, depth + 1, profile + a * table.stride(depth),
                  *out.mutable_list_value()->add_values());
  }
}

void InspectDominance(const Table& table, v1::Inspection& out) {
  const Dominance dominance = EliminateDominatedActions(table, kFullDominance);
  if (!dominance.complete) {
    out.add_notes("Incomplete: the game is too large, and more actions may be dominated.");
  }
  for (const Elimination& e : dominance.eliminated) {
    v1::Dominance& entry = *out.add_dominated();
    entry.set_pass(e.pass);
    entry.set_player(e.player);
    entry.set_action(static_cast<int>(e.action));
    if (e.by_action) {
      entry.set_by_action(static_cast<int>(*e.by_action));
      entry.set_action_gap(e.action_gap);
    }
    entry.mutable_by_mixture()->Assign(e.by_mixture.begin(), e.by_mixture.end());
    entry.set_gap(e.gap);
  }
}

void InspectEquilibria(const Table& table, v1::Inspection& out) {
  const std::vector<PureEquilibrium> pure = FindPureEquilibria(table, kMaxListLength);
  if (std::ssize(pure) == kMaxListLength) {
    out.add_notes(
        absl::StrCat("Incomplete: only ", kMaxListLength, " pure equilibria are listed."));
  }
  ListValue& pure_list = *out.mutable_pure_equilibria();
  ListValue& strict = *out.mutable_strict_equilibria();
  for (const PureEquilibrium& equilibrium : pure) {
    AppendList(equilibrium.actions, pure_list);
    if (equilibrium.strict()) AppendList(equilibrium.actions, strict);
  }
  v1::GlobalStability& stability = *out.mutable_global_stability();
  if (pure.size() != 1) {
    return stability.set_reason(
        absl::StrCat("it needs exactly one pure equilibrium, and there are ", pure.size()));
  }
  const auto [mu, witness] = ComputeGlobalStability(table, pure[0]);
  stability.set_holds(mu > 0);
  if (mu > 0) {
    stability.set_mu(mu);
    return stability.mutable_equilibrium()->Assign(pure[0].actions.begin(), pure[0].actions.end());
  }
  std::vector<std::string> labels;
  for (int i = 0; i < table.player_count(); ++i) {
    labels.push_back(table.roles()[i].labels[table.GetAction(witness, i)]);
  }
  stability.set_reason(absl::StrCat("it fails at (", absl::StrJoin(labels, ", "), ")"));
}

void InspectTable(const Table& table, v1::Inspection& out) {
  out.add_notes(
      "Exact: pure and strict equilibria, genericity, dominance by a pure action, and inequality "
      "(6), from every pure profile. Payoffs that differ only by rounding count as equal.");
  out.add_notes(
      "Exact up to rounding: dominance by a mixture and constant-sum values, by linear "
      "programming.");
  if (table.profile_count() * table.player_count() <= kMaxListLength && table.player_count() < 30) {
    for (int i = 0; i < table.player_count(); ++i) {
      AppendPayoffs(table, i, 0, 0, *out.mutable_payoffs()->add_values());
    }
  } else {
    out.add_notes("Left out: the payoffs, as there are too many to list.");
  }
  InspectDominance(table, out);
  InspectEquilibria(table, out);
  out.set_generic(IsGeneric(table));
  const std::optional<double> sum = FindConstantSum(table);
  if (!sum) return;
  const auto solution = table.profile_count() <= 1'000'000
                            ? SolveMatrixGame(GetRowPlayerPayoffs(table), SimplexStart::kWarm)
                            : std::nullopt;
  if (!solution) {
    return out.add_notes(
        "Left out: the value of this constant-sum game, which is too large to solve.");
  }
  out.mutable_constant_sum()->set_sum(*sum);
  out.mutable_constant_sum()->set_value(solution->value);
  AppendList(solution->row, *out.mutable_constant_sum()->mutable_strategies());
  AppendList(solution->column, *out.mutable_constant_sum()->mutable_strategies());
}

}  // namespace

v1::Inspection InspectGame(const Game& game) {
  v1::Inspection out;
  out.set_game(game.title());
  for (const Role& role : game.roles()) {
    v1::Inspection::Player& player = *out.add_players();
    player.set_name(role.name);
    player.set_action_set(role.actions.ToString());
    player.mutable_actions()->Assign(role.labels.begin(), role.labels.end());
    player.mutable_context()->Assign(role.context.names.begin(), role.context.names.end());
    if (role.is_group()) player.set_group_size(static_cast<int>(role.member_count()));
  }
  if (game.matched_game() != nullptr) {
    out.add_notes(
        "Left out: payoffs and equilibria. To see them, inspect the game that each match plays.");
    return out;
  }
  if (!game.capabilities().fixed) {
    for (const Game* state : game.states()) *out.add_states() = InspectGame(*state);
    out.add_notes(
        "Left out: payoffs, dominance and equilibria of the whole, as the game is not the same in "
        "every round.");
    return out;
  }
  if (game.capabilities().external) {
    out.add_notes("Left out: everything about payoffs, which only the mechanism knows.");
    return out;
  }
  if (const auto point = FindKnownEquilibrium(game)) {
    for (const auto [seat, member] : game.positions()) {
      const Index size = game.role(seat).actions.size;
      AppendList(std::span((*point)[seat]).subspan(member * size, size),
                 *out.mutable_equilibrium());
    }
  }
  if (const auto table = GetPayoffTable(game)) {
    InspectTable(*table, out);
  } else if (game.role(0).actions.finite()) {
    out.add_notes(
        "Left out: everything that needs a payoff table, as this game has too many profiles.");
  } else if (out.has_equilibrium()) {
    out.add_notes("Exact up to rounding: the equilibrium, from the first-order conditions.");
  }
  if (game.role(0).actions.finite()) return out;
  if (const auto monotonicity = TestMonotonicity(game)) {
    *out.mutable_monotonicity() = *monotonicity;
    out.add_notes(monotonicity->samples() == 0
                      ? "Exact: monotonicity and beta, from the Hessian's formula."
                      : absl::StrCat("Sampled: monotonicity and beta, at ",
                                     FormatCount(monotonicity->samples(), "point"),
                                     ". The true beta may be lower."));
  } else {
    out.add_notes(
        "Left out: the monotonicity test, as this game is too large for it, or has no gradients.");
  }
  return out;
}

}  // namespace hannan
