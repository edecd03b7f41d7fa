#include "server/engine/match/theorems.h"

#include <cmath>

#include "common/schedule.h"
#include "server/engine/analysis/dominance.h"
#include "server/engine/analysis/monotonicity.h"
#include "server/engine/analysis/pure_equilibria.h"
#include "server/engine/feedback/delay_queue.h"
#include "server/engine/match/theorem_scope.h"

namespace hannan {
namespace {

// Builds a Theorem message. The theorem applies unless a Require fails; the first failure's reason
// becomes its detail.
class TheoremBuilder {
 public:
  TheoremBuilder(const char* name, const std::string& statement) {
    theorem_.set_name(name);
    theorem_.set_applies(true);
    theorem_.set_detail(statement);
  }

  template <class... Reason>
  TheoremBuilder& Require(bool condition, const Reason&... reason) {
    if (condition || !theorem_.applies()) return *this;
    theorem_.set_applies(false);
    theorem_.set_detail(absl::StrCat(reason...));
    return *this;
  }

  v1::Prediction& AddPrediction(const std::string& metric) {
    theorem_.add_predictions()->set_metric(metric);
    return *theorem_.mutable_predictions()->rbegin();
  }

  v1::Theorem Build() {
    if (!theorem_.applies()) theorem_.clear_predictions();
    return theorem_;
  }

 private:
  v1::Theorem theorem_;
};

v1::Schedule ApplyScheduleDefaults(bool is_set, v1::Schedule schedule, double default_power) {
  if (!schedule.has_scale()) schedule.set_scale(1);
  if (!is_set) schedule.set_power(default_power);
  return schedule;
}

template <class Predicate>
bool HoldsForAll(const Plan& plan, const Predicate& predicate) {
  for (int i = 0; i < plan.seat_count(); ++i) {
    if (!predicate(i)) return false;
  }
  return true;
}

class HedgeTheorems {
 public:
  HedgeTheorems(const Plan& plan, const Table& table) : plan_(plan), table_(table) {}

  v1::Theorem CheckExtinction() const {
    TheoremBuilder builder(
        "Hedge, Theorem 1",
        "A strictly dominated action's probability is O(exp(-c theta)) almost surely, for "
        "any c below its gap, where theta is the sum of the steps.");
    const Dominance dominance = EliminateDominatedActions(table_, kQuickDominance);
    const bool all_covered = HoldsForAll(plan_, [&](int i) { return IsCovered(i); });
    bool has_dominated = false;
    for (const Elimination& e : dominance.eliminated) {
      if (!IsCovered(e.player) || (e.pass > 1 && !all_covered)) continue;
      has_dominated = true;
      if (e.player >= 12 || e.action >= 16) continue;
      v1::Prediction& prediction =
          builder.AddPrediction(absl::StrCat("reported_log_strategy[", e.action, "]"));
      prediction.set_player(e.player);
      prediction.mutable_decay()->set_rate(e.gap);
      *prediction.mutable_decay()->mutable_step() = GetStep(e.player);
    }
    return builder
        .Require(!HoldsForAll(plan_, [&](int i) { return !IsCovered(i); }),
                 "The step's power must be at most 1.")
        .Require(
            has_dominated,
            dominance.complete
                ? "No Hedge player has a strictly dominated action."
                : "A quick search found no dominated action; the game is too large for a full one.")
        .Build();
  }

  v1::Theorem CheckLocalConvergence() const {
    TheoremBuilder builder(
        "Hedge, Theorem 2",
        "Started near a strict equilibrium, play converges to it at the rate exp(-c "
        "theta), with a probability that tends to 1 as the step's scale shrinks.");
    RequireSquareSummableSteps(builder);
    for (const PureEquilibrium& equilibrium : pure_equilibria_) {
      const Point& target = plan_.metrics().target();
      if (pure_equilibria_.size() > 1 && IsTarget(equilibrium) && !target.empty()) {
        PredictDistance(equilibrium, builder);
      }
    }
    return builder.Require(!pure_equilibria_.empty(), "The game has no pure equilibrium.")
        .Require(!pure_equilibria_.empty() && IsGeneric(table_),
                 "The game is not generic: some player is indifferent between two actions.")
        .Build();
  }

  v1::Theorem CheckGlobalConvergence() const {
    TheoremBuilder builder(
        "Hedge, Theorem 3",
        "From any start, play converges to the equilibrium almost surely, at the rate "
        "exp(-c theta).");
    RequireSquareSummableSteps(builder);
    const bool stable =
        pure_equilibria_.size() == 1 && ComputeGlobalStability(table_, pure_equilibria_[0]).mu > 0;
    if (stable && IsTarget(pure_equilibria_[0])) PredictDistance(pure_equilibria_[0], builder);
    return builder.Require(stable, "Inequality (6) does not hold everywhere.").Build();
  }

 private:
  bool UsesHedge(int i) const { return plan_.seat(i).learner.has_hedge(); }
  bool IsCovered(int i) const { return UsesHedge(i) && GetStep(i).power() <= 1; }
  v1::Schedule GetStep(int i) const {
    const v1::Hedge& hedge = plan_.seat(i).learner.hedge();
    return ApplyScheduleDefaults(hedge.has_step(), hedge.step(), default_power::kHedgeStep);
  }

  bool IsTarget(const PureEquilibrium& equilibrium) const {
    const Point& target = plan_.metrics().target();
    return target.empty() ||
           HoldsForAll(plan_, [&](int i) { return target[i][equilibrium.actions[i]] == 1; });
  }

  void RequireSquareSummableSteps(TheoremBuilder& builder) const {
    const auto has_same_step = [&](int i) {
      return GetStep(i).power() == GetStep(0).power() && GetStep(i).scale() == GetStep(0).scale();
    };
    builder
        .Require(HoldsForAll(plan_, [&](int i) { return UsesHedge(i); }),
                 "Every player must use Hedge.")
        .Require(HoldsForAll(plan_, has_same_step), "Every player must use the same step.")
        .Require(GetStep(0).power() > 0.5,
                 "The step's power must be above 0.5, so that the squared steps have a finite sum; "
                 "it is ",
                 GetStep(0).power(), ".")
        .Require(GetStep(0).power() <= 1,
                 "The step's power must be at most 1, so that the steps have no finite sum.");
  }

  // Near the equilibrium, the deviation with the smallest loss decays most slowly.
  void PredictDistance(const PureEquilibrium& equilibrium, TheoremBuilder& builder) const {
    if (table_.profile_count() == 1) return;
    v1::Prediction::Decay& decay = *builder.AddPrediction("reported_log_l1").mutable_decay();
    decay.set_rate(std::ranges::min(equilibrium.margins));
    *decay.mutable_step() = GetStep(0);
  }

  const Plan& plan_;
  const Table& table_;
  std::vector<PureEquilibrium> pure_equilibria_ = FindPureEquilibria(table_, 100);
};

std::vector<v1::Theorem> CheckMirrorDescentTheorems(const Plan& plan) {
  const auto learner = [&](int i) -> const v1::MirrorDescent& {
    return plan.seat(i).learner.mirror_descent();
  };
  const auto bandit = [&](int i) {
    return plan.seat(i).feedback.kind() == v1::FEEDBACK_KIND_BANDIT;
  };
  const auto step = [&](int i) {
    return ApplyScheduleDefaults(learner(i).has_step(), learner(i).step(),
                                 default_power::GetMirrorStep(bandit(i)));
  };
  const auto radius = [&](int i) {
    return ApplyScheduleDefaults(learner(i).has_radius(), learner(i).radius(),
                                 default_power::kMirrorRadius);
  };
  const double p = step(0).power();
  const double q = radius(0).power();
  const std::optional<v1::Monotonicity> monotonicity =
      plan.has_mechanism() ? std::nullopt : TestMonotonicity(plan.game());
  const double beta = monotonicity ? monotonicity->beta() : 0;
  const std::string caveat = monotonicity && monotonicity->samples() > 0
                                 ? " Monotonicity and beta are sampled, not proven."
                                 : "";
  const auto make_builder = [&](const char* name, const char* statement) {
    return TheoremBuilder(name, statement + caveat)
        .Require(
            HoldsForAll(plan, [&](int i) { return plan.seat(i).learner.has_mirror_descent(); }),
            "Every player must use mirror descent.")
        .Require(HoldsForAll(plan,
                             [&](int i) {
                               return bandit(i) == bandit(0) &&
                                      step(i).scale() == step(0).scale() && step(i).power() == p &&
                                      (!bandit(i) || radius(i).power() == q);
                             }),
                 "Every player must use the same kind of feedback and the same schedules.")
        .Require(monotonicity.has_value(), "Monotonicity could not be tested in this game.")
        .Require(beta > 0, "The game fails the monotonicity test.");
  };
  TheoremBuilder rate_theorem =
      bandit(0) ? make_builder("Mirror descent, Theorem 7(b)",
                               "The mean squared distance to the equilibrium is O(t^-1/3).")
                : make_builder("Mirror descent, Theorem 7(a)",
                               "The mean squared distance to the equilibrium is O(1/t).");
  const double min_scale = (bandit(0) ? 1.0 / 3 : 1) / beta;
  if (plan.metrics().IsDistanceFromEquilibrium()) {
    rate_theorem.AddPrediction("distance_sq").set_slope(bandit(0) ? -1.0 / 3 : -1);
  }
  rate_theorem
      .Require(
          HoldsForAll(plan,
                      [&](int i) { return learner(i).regularizer() != v1::REGULARIZER_ENTROPIC; }),
          "The regularizer must be Euclidean.")
      .Require(p == 1, "The step's power must be 1; it is ", p, ".")
      .Require(!bandit(0) || std::abs(q - 1.0 / 3) < 1e-3, "The radius's power must be 1/3; it is ",
               q, ".")
      .Require(step(0).scale() > min_scale, "The step's scale must exceed ",
               bandit(0) ? "1/(3 beta)" : "1/beta", " = ", min_scale, ".");
  if (!bandit(0)) return {rate_theorem.Build()};
  return {
      make_builder("Mirror descent, Theorem 5.1",
                   "The played actions converge to the equilibrium almost surely.")
          .Require(q > 0, "The radius must shrink: its power q must be positive.")
          .Require(p <= 1, "The step's power p must be at most 1.")
          .Require(p + q > 1, "The powers of step and radius need p + q > 1; that is ", p + q, ".")
          .Require(p - q > 0.5, "The powers of step and radius need p - q > 1/2; that is ", p - q,
                   ".")
          .Build(),
      rate_theorem.Build()};
}

void AddHedgeTheorems(const Plan& plan, std::vector<v1::Theorem>& theorems) {
  if (const auto table = GetPayoffTable(plan.game())) {
    const HedgeTheorems hedge(plan, *table);
    theorems.insert(theorems.end(), {hedge.CheckExtinction(), hedge.CheckLocalConvergence(),
                                     hedge.CheckGlobalConvergence()});
  } else {
    theorems.push_back(
        TheoremBuilder("Hedge, Theorems 1 to 3", "")
            .Require(false, "The game has no payoff table in which to check their conditions.")
            .Build());
  }
}

}  // namespace

std::vector<v1::Theorem> CheckTheorems(const Plan& plan) {
  const auto is_used = [&](v1::Learner::RuleCase rule) {
    return !HoldsForAll(plan, [&](int i) { return plan.seat(i).learner.rule_case() != rule; });
  };
  std::vector<v1::Theorem> theorems;
  if (is_used(v1::Learner::kMirrorDescent)) theorems = CheckMirrorDescentTheorems(plan);
  if (is_used(v1::Learner::kHedge)) AddHedgeTheorems(plan, theorems);
  const bool fixed = plan.game().capabilities().fixed;
  const bool has_no_delay =
      HoldsForAll(plan, [&](int i) { return !GetMaxDelay(plan.seat(i).feedback); });
  const std::optional<std::string> field = FindFieldOutsideTheorems(plan.spec());
  if (fixed && has_no_delay && !field) return theorems;
  for (v1::Theorem& theorem : theorems) {
    theorem =
        TheoremBuilder(theorem.name().c_str(), "")
            .Require(fixed, "The game must be the same in every round.")
            .Require(has_no_delay, "Feedback must come in every round, without delay.")
            .Require(!field, "The theorem does not cover a match with `", field.value_or(""), "`.")
            .Build();
  }
  return theorems;
}

}  // namespace hannan
