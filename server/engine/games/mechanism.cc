// A game whose payoffs a mechanism supplies.
#include "common/limits.h"
#include "common/text.h"
#include "common/wire.h"
#include "server/engine/games/games.h"

namespace hannan {

namespace {

// Forwards the outputs that the mechanism has supplied.
class MechanismEvaluator final : public Evaluator {
 public:
  using Evaluator::Evaluator;

  void Evaluate(const RoundInputs& /*inputs*/, RoundOutputs& outputs) override {
    outputs.outcomes.swap(supplied_.outcomes);
  }
  void WriteContexts(int /*round*/, std::vector<Context>& contexts) override {
    contexts.swap(supplied_.next_contexts);
  }
  RoundOutputs* external_outputs() override { return &supplied_; }

 private:
  Round supplied_ = game().NewRound(replica_count());
};

class MechanismGame final : public Game {
 public:
  MechanismGame(const std::string& title, std::vector<Role> roles, GameCapabilities capabilities,
                std::shared_ptr<const Table> table)
      : Game(title.empty() ? "Own game" : SanitizeText(title, 1000), std::move(roles),
             capabilities),
        table_(std::move(table)) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<MechanismEvaluator>(*this, block);
  }
  double GetWorstPayoff(int /*player*/) const override { return -HUGE_VAL; }
  std::shared_ptr<const Table> table() const override { return table_; }

 private:
  std::shared_ptr<const Table> table_;
};

GameCapabilities GetMechanismCapabilities(const v1::Mechanism& mechanism,
                                          const std::vector<Role>& roles) {
  const bool finite = std::ranges::all_of(roles, &ActionSet::finite, &Role::actions);
  const bool has_contexts = !std::ranges::all_of(roles, &ContextForm::empty, &Role::context);
  const bool all_have_levels = std::ranges::all_of(
      roles, [](const Role& role) { return role.context.empty() || role.context.count() > 0; });
  const bool exact = mechanism.vectors() && finite;
  GameCapabilities capabilities{
      .external = true,
      .vectors = mechanism.vectors(),
      .fixed = !mechanism.changing() && !has_contexts,
      .nash_gap = !has_contexts,
      .numerical_vectors = mechanism.vectors() && mechanism.numerical_vectors(),
      .searched_gains = mechanism.gains() && !exact && !has_contexts,
      .searched_regret = mechanism.regret() && !exact};
  capabilities.best_responses = exact || capabilities.searched_gains;
  capabilities.exact_regret = exact || capabilities.searched_regret;
  capabilities.regret = all_have_levels &&
                        (capabilities.exact_regret || (mechanism.vectors() && mechanism.concave()));
  return capabilities;
}

absl::StatusOr<std::shared_ptr<const Table>> ReadMechanismTable(const v1::Mechanism& mechanism,
                                                                const std::vector<Role>& roles) {
  if (!mechanism.has_payoffs()) return nullptr;
  if (std::ranges::any_of(roles, &Role::is_group)) {
    return PrependField("payoffs", Invalid("cannot describe a game with groups; remove it"));
  }
  v1::NormalForm normal_form;
  *normal_form.mutable_payoffs() = mechanism.payoffs();
  normal_form.set_by_player(true);
  HANNAN_ASSIGN_OR_RETURN(const auto game, MakeNormalForm(normal_form, {}));
  const auto has_same_size = [](const Role& a, const Role& b) {
    return a.actions.finite() && a.actions.size == b.actions.size;
  };
  if (std::ranges::equal(roles, game->table()->roles(), has_same_size)) return game->table();
  return PrependField("payoffs",
                      Invalid("must have one axis for each of the players' finite sets"));
}

absl::StatusOr<std::vector<Role>> ReadMechanismRoles(const v1::Mechanism& mechanism,
                                                     const Seating& seating) {
  // For each entry of `players`: its role without labels, and one past its last player.
  std::vector<Role> entry_roles;
  std::vector<int> end_players;
  int player_count = 0;
  Index label_count = 0;
  for (const v1::Mechanism::Player& entry : mechanism.players()) {
    const std::string field = MakeElementPath("players", std::ssize(entry_roles));
    const int count = entry.has_count() ? entry.count() : 1;
    const int max_count = entry.group() ? limits::kMaxPlayers - player_count : limits::kMaxSeats;
    HANNAN_RETURN_IF_ERROR(CheckRange(field + ".count", count, 1, max_count));
    Role& role = entry_roles.emplace_back();
    HANNAN_ASSIGN_OR_RETURN(role.actions,
                            PrependField(field + ".actions", FromWire(entry.actions())));
    HANNAN_ASSIGN_OR_RETURN(role.context,
                            PrependField(field + ".context", FromWire(entry.context())));
    end_players.push_back(player_count += count);
    HANNAN_RETURN_IF_ERROR(CheckPlayerCount("players", player_count, limits::kMaxPlayers));
  }
  HANNAN_RETURN_IF_ERROR(CheckPlayerCount("players", player_count, limits::kMaxPlayers));
  const auto find_entry = [&](int player) {
    return static_cast<int>(std::ranges::upper_bound(end_players, player) - end_players.begin());
  };
  const auto get_class = [&](int player) {
    const int entry = find_entry(player);
    return mechanism.players(entry).group() ? entry : -1;
  };
  // Every seat has its own copy of the labels and levels.
  constexpr Index kMaxLabelCount = 10L * limits::kMaxActions;
  int last_entry = 0;  // The last one that was counted.
  const auto make_role = [&](int player) {
    if (label_count > kMaxLabelCount) return Role();
    Role role = entry_roles[last_entry = find_entry(player)];
    label_count += role.actions.size + std::ssize(role.context.levels);
    for (Index k = 0; role.actions.uses_probabilities() && k < role.actions.size; ++k) {
      role.labels.push_back(absl::StrCat(k));
    }
    return role;
  };
  auto roles = seating.Assign({player_count, "Player", get_class, make_role});
  if (label_count <= kMaxLabelCount) return roles;
  return PrependField(
      MakeElementPath("players", last_entry),
      Invalid("has too many ",
              entry_roles[last_entry].context.levels.empty() ? "actions" : "levels",
              ": the seats may have ", kMaxLabelCount, " actions and context levels in total"));
}

}  // namespace

GameOr MakeMechanism(const v1::Mechanism& parameters, const Seating& seating) {
  if (parameters.has_timeout_seconds()) {
    HANNAN_RETURN_IF_ERROR(CheckRange("timeout_seconds", parameters.timeout_seconds(), 0.05, 1e9));
  }
  HANNAN_ASSIGN_OR_RETURN(std::vector<Role> roles, ReadMechanismRoles(parameters, seating));
  const GameCapabilities capabilities = GetMechanismCapabilities(parameters, roles);
  if (parameters.has_payoffs() && !capabilities.fixed) {
    return PrependField("payoffs", Invalid("cannot describe a game that changes or has contexts"));
  }
  HANNAN_ASSIGN_OR_RETURN(auto table, ReadMechanismTable(parameters, roles));
  return std::make_unique<MechanismGame>(parameters.title(), std::move(roles), capabilities,
                                         std::move(table));
}

}  // namespace hannan
