#include "server/engine/metrics/metric_set.h"

#include <cmath>

#include "common/status.h"
#include "server/engine/analysis/dominance.h"
#include "server/engine/analysis/pure_equilibria.h"
#include "server/engine/analysis/unique_equilibrium.h"
#include "server/engine/games/table_game.h"

namespace hannan {
namespace {

constexpr std::size_t kMaxEquilibria = 1000;

absl::StatusOr<std::vector<double>> ReadTarget(const google::protobuf::Value& value,
                                               const ActionSet& set) {
  Actions point(set.finite() ? ActionSet::Simplex(set.size) : set, 1);
  const auto to_number = [](const google::protobuf::Value& v) {
    return v.has_number_value() ? v.number_value() : NAN;
  };
  if (value.has_list_value()) {
    HANNAN_RETURN_IF_ERROR(
        CheckLength("", value.list_value().values_size(), set.size, "action or component"));
    std::ranges::transform(value.list_value().values(), point.points.data(), to_number);
  } else if (set.uses_probabilities()) {
    const double index = to_number(value);
    if (!(index >= 0 && index < static_cast<double>(set.size) && index == std::floor(index))) {
      return Invalid("expected an action from 0 to ", set.size - 1, ", or a list of probabilities");
    }
    point.points[static_cast<Index>(index)] = 1;
  } else {
    point.points.Fill(to_number(value));
  }
  HANNAN_RETURN_IF_ERROR(CheckFeasible(set.finite() ? ActionSet::Simplex(set.size) : set, point));
  return std::vector(point.points.data(), point.points.data() + set.size);
}

}  // namespace

MetricSet::MetricSet(const Game& game) : game_(&game), equilibrium_(FindKnownEquilibrium(game)) {
  if (equilibrium_) reference_points_ = {*equilibrium_};
  for (const Game* state : game.states()) {
    if (auto point = FindKnownEquilibrium(*state)) reference_points_.push_back(*std::move(point));
  }
  if (reference_points_.size() < game.states().size()) reference_points_.clear();
  if (!game.capabilities().fixed &&
      CheckRequirements(GetRequirements(v1::METRIC_GROUP_DYNAMIC_REGRET), game, false).ok()) {
    groups_ |= 1U << v1::METRIC_GROUP_DYNAMIC_REGRET;
  }
}

absl::StatusOr<MetricSet> MetricSet::Create(v1::Spec& spec, const Game& game,
                                            const FormatOptions& format) {
  if (spec.metrics().empty()) {
    Index component_count = 0;
    for (const Role& role : game.roles()) component_count += role.actions.size;
    spec.add_metrics(v1::METRIC_GROUP_STANDARD);
    if (component_count <= 12) spec.add_metrics(v1::METRIC_GROUP_ACTION);
    if (component_count <= 12 && !game.has_groups()) {
      spec.add_metrics(v1::METRIC_GROUP_STRATEGY);
      if (format.extended_metrics && HasPayoffTable(game)) {
        spec.add_metrics(v1::METRIC_GROUP_EXPLOITABILITY);
      }
    }
  }
  MetricSet set(game);
  if (spec.has_target()) {
    const auto& values = spec.target().values();
    HANNAN_RETURN_IF_ERROR(CheckLength("target", values.size(), game.player_count(), "player"));
    set.target_.resize(game.seat_count());
    for (int i = 0; i < game.player_count(); ++i) {
      const int seat = game.positions()[i].seat;
      HANNAN_ASSIGN_OR_RETURN(const std::vector<double> point,
                              PrependField(MakeElementPath("target", i),
                                           ReadTarget(values[i], game.role(seat).actions)));
      set.target_[seat].append_range(point);
    }
    if (!set.reference_points_.empty() || format.extended_metrics) {
      set.reference_points_ = {set.target_};
    }
    if (!std::ranges::contains(spec.metrics(), v1::METRIC_GROUP_DISTANCE)) {
      spec.add_metrics(v1::METRIC_GROUP_DISTANCE);
    }
  }
  for (int m = 0; m < spec.metrics_size(); ++m) {
    if (!v1::MetricGroup_IsValid(spec.metrics(m))) {
      return PrependField(
          "metrics", Invalid("has an unknown group number, ", static_cast<int>(spec.metrics(m))));
    }
    if (set.has(spec.metrics(m))) continue;
    HANNAN_RETURN_IF_ERROR(
        PrependField(MakeElementPath("metrics", m), set.PrepareGroup(spec.metrics(m), spec)));
    set.groups_ |= 1U << spec.metrics(m);
  }
  return set;
}

absl::Status MetricSet::PrepareGroup(v1::MetricGroup group, const v1::Spec& spec) {
  if (group == v1::METRIC_GROUP_DISTANCE && !spec.has_target()) {
    if (!equilibrium_) {
      return Invalid(
          "the game is not known to have a single equilibrium; set `target`, such as [0, 0]");
    }
    target_ = *equilibrium_;
  }
  const MetricRequirements required = GetRequirements(group);
  HANNAN_RETURN_IF_ERROR(CheckRequirements(required, *game_, spec.game().mixed()));
  if (!required.payoff_table) return absl::OkStatus();
  const auto table = GetPayoffTable(*game_);
  if (group == v1::METRIC_GROUP_EXPLOITABILITY) {
    HANNAN_ASSIGN_OR_RETURN(mixed_extension_,
                            MakeMixedExtension(std::make_unique<TableGame>(table)));
  }
  if (group == v1::METRIC_GROUP_DEVIATION) table_ = table;
  if (group == v1::METRIC_GROUP_EQUILIBRIUM) {
    for (PureEquilibrium& pure : FindPureEquilibria(*table, kMaxEquilibria + 1)) {
      pure_equilibria_.push_back(std::move(pure.actions));
    }
    if (pure_equilibria_.size() > kMaxEquilibria) {
      return Invalid("the game has more than ", kMaxEquilibria,
                     " pure equilibria; remove this metric");
    }
  }
  if (group != v1::METRIC_GROUP_DOMINATED) return absl::OkStatus();
  const Dominance dominance = EliminateDominatedActions(*table, kFullDominance);
  if (!dominance.complete) {
    return Invalid("the game is too large to find all dominated actions; remove this metric");
  }
  dominated_.resize(game_->player_count());
  for (const Elimination& e : dominance.eliminated) dominated_[e.player].push_back(e.action);
  return absl::OkStatus();
}

Metrics MetricSet::Instantiate(const Evaluator& evaluator) const {
  const Index replicas = evaluator.replica_count();
  Metrics metrics;
  AddPayoffMetrics(*this, evaluator, metrics);
  AddRegretMetrics(*this, evaluator, metrics);
  AddGameMetrics(evaluator, metrics);
  AddPlayMetrics(*this, replicas, metrics);
  AddReportMetrics(*this, metrics);
  return metrics;
}

std::vector<double> MetricSet::ComputeExploitability(const std::vector<Batch>& strategies) const {
  const Index replicas = strategies[0].replicas();
  Round round = mixed_extension_->NewRound(replicas);
  for (int i = 0; i < mixed_extension_->player_count(); ++i) {
    round.actions[i].points = strategies[i];
  }
  const auto evaluator = mixed_extension_->NewEvaluator({.replicas = {0, replicas}});
  evaluator->EvaluateRound(round);
  std::vector<double> gaps(replicas);
  for (int i = 0; i < mixed_extension_->player_count(); ++i) {
    for (Index r = 0; r < replicas; ++r) gaps[r] += evaluator->ComputeBestResponseGain(round, i, r);
  }
  return gaps;
}

bool MetricSet::IsDistanceFromEquilibrium() const {
  if (target_.empty() || !equilibrium_) return true;
  double distance = 0;
  double norm = 0;
  ForEachComponent(*game_, *equilibrium_, 1, 0, [&](int i, Index k, Index member, double value) {
    distance += std::abs(target_[i][member * game_->role(i).actions.size + k] - value);
    norm += std::abs(value);
  });
  return distance <= 1e-9 * norm;
}

bool MetricSet::Requires(bool MetricRequirements::* requirement) const {
  for (int number = v1::MetricGroup_MIN; number <= v1::MetricGroup_MAX; ++number) {
    const auto group = static_cast<v1::MetricGroup>(number);
    if (has(group) && GetRequirements(group).*requirement) return true;
  }
  return false;
}

bool MetricSet::all_use_probabilities() const {
  return std::ranges::all_of(game_->roles(), &ActionSet::uses_probabilities, &Role::actions);
}

double MetricSet::GetExtraBytesPerReplica() const {
  double bytes = 0;
  for (const Role& role : game_->roles()) {
    const Index size = role.actions.size;
    // Swap regret has a matrix, and contextual regret has sums for each level.
    const Index value_count =
        (has(v1::METRIC_GROUP_SWAP_REGRET) ? size * size : 0) + role.context.count() * (size + 4);
    bytes += 8.0 * static_cast<double>(value_count) * static_cast<double>(role.member_count());
  }
  return bytes;
}

}  // namespace hannan
