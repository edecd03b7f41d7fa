#include "server/studies/check/trials.h"

#include <cmath>

#include "common/status.h"
#include "common/text.h"
#include "server/engine/metrics/statistics.h"

namespace hannan {
namespace {

constexpr FeedbackKind kFeedbackKinds[] = {FeedbackKind::kVector, FeedbackKind::kBandit};

Trial MakeTrial(const ActionSet& set, FeedbackKind feedback, Index replicas, int rounds,
                const std::string& name_suffix) {
  return {.name = absl::StrCat(set.ToString(),
                               feedback == FeedbackKind::kBandit ? ", bandit" : ", vector", ", ",
                               name_suffix),
          .seat = {.actions = set,
                   .feedback = feedback,
                   .rounds = rounds,
                   .replicas = {0, replicas},
                   .key = 0xF00DFACE12345678}};
}

Trial AddContextToTrial(Trial trial) {
  trial.seat.context = {{"value"}, {0.25, 0.5, 1}};
  const ActionSet& set = trial.seat.actions;
  for (Index k = 0; set.finite() && k < set.size; ++k) {
    trial.seat.action_values.push_back(static_cast<double>(k) / 4);
  }
  return trial;
}

}  // namespace

std::vector<Trial> CreateConformanceTrials() {
  const ActionSet finite = ActionSet::Finite(3);
  const ActionSet box = ActionSet::Box({-2, 10}, {-1, 14});
  std::vector<Trial> trials;
  for (const ActionSet& set : {finite, box, ActionSet::Simplex(3), ActionSet::Budget(2, 0.3)}) {
    for (const FeedbackKind feedback : kFeedbackKinds) {
      for (const Index replicas : {1, 7}) {
        trials.push_back(MakeTrial(set, feedback, replicas, 30, FormatCount(replicas, "replica")));
      }
    }
  }
  // An agent may support only some seats, so each special case is tried on several.
  for (const ActionSet& set : {finite, box}) {
    for (const FeedbackKind feedback : kFeedbackKinds) {
      for (const double scale : {1e12, 1e-12}) {
        trials.emplace_back(MakeTrial(set, feedback, 2, 30, absl::StrCat("payoffs of ", scale)))
            .scale = scale;
      }
      Trial& delayed = trials.emplace_back(
          MakeTrial(set, feedback, 5, 60, "late and lost feedback, revealed actions"));
      delayed.feedback_spec.mutable_delay()->set_max(delayed.seat.max_delay.emplace(5));
      delayed.feedback_spec.set_loss(0.3);
      delayed.seat.revealed = {set};
      trials.push_back(AddContextToTrial(MakeTrial(set, feedback, 7, 30, "a context")));
      Trial& stopped = trials.emplace_back(
          MakeTrial(set, feedback, 2, 1000, "an unknown message and an early end"));
      stopped.stop_after_round = 3;
      stopped.sends_unknown_message = true;
      Trial& repeated =
          trials.emplace_back(MakeTrial(set, feedback, 2, 1000, "two matches with hidden ends"));
      repeated.last_round = 3;
      repeated.match_count = 2;
    }
  }
  trials.push_back(
      MakeTrial(ActionSet::Finite(20'000), FeedbackKind::kVector, 32, 2, "5 MB of feedback"));
  return trials;
}

std::vector<Trial> CreateScoringTrials() {
  using Kind = OpponentKind;
  std::vector<Trial> trials;
  for (const ActionSet& set : {ActionSet::Finite(4), ActionSet::Box({0, 0}, {1, 1})}) {
    for (const FeedbackKind feedback : kFeedbackKinds) {
      for (const auto& [kind, name] : {std::pair(Kind::kStationary, "stationary"),
                                       {Kind::kSwitching, "switching"},
                                       {Kind::kAdaptive, "adaptive"}}) {
        trials.emplace_back(MakeTrial(set, feedback, 8, 2000, name)).opponent = kind;
      }
      trials.push_back(AddContextToTrial(MakeTrial(set, feedback, 8, 2000, "a context")));
    }
  }
  return trials;
}

double RegretScore::growth() const {
  return std::log10(std::max(final_regret, 1.0) / std::max(early_regret, 1.0));
}

PlanPtr MakeTrialPlan(const Trial& trial) {
  SpecFile source;
  v1::Spec& spec = source.spec;
  spec.set_rounds(trial.seat.rounds);
  spec.set_replicas(static_cast<int>(trial.seat.replicas.count));
  spec.set_seed(1);
  spec.add_metrics(v1::METRIC_GROUP_STANDARD);
  v1::FeedbackSpec& feedback = *spec.mutable_feedback() = trial.feedback_spec;
  feedback.set_kind(trial.seat.feedback == FeedbackKind::kBandit ? v1::FEEDBACK_KIND_BANDIT
                                                                 : v1::FEEDBACK_KIND_VECTOR);
  feedback.set_reveal_actions(!trial.seat.revealed.empty());
  return Plan::Create(std::move(source), {}, {.all_external = true},
                      MakeOpponentGame(trial.opponent, trial.seat, trial.scale))
      .value();
}

void RegretScore::Update(const RoundDriver& driver) {
  const Plan& plan = driver.plan();
  if (driver.rounds_played() != plan.rounds() / 10 && !driver.finished()) return;
  Batch values(std::ssize(plan.series()), plan.replicas().count);
  driver.ReadMetrics(values);
  const auto regret = std::ranges::find(plan.series(), SeriesTraits::Role::kRegret,
                                        [](const Series& series) { return series.traits.role; });
  (driver.finished() ? final_regret : early_regret) =
      Summarize(values.row(regret - plan.series().begin())).mean;
}

RegretScore ComputeRegretScore(Player& player, const Trial& trial) {
  const PlanPtr plan = MakeTrialPlan(trial);
  RoundDriver driver(*plan);
  RegretScore score;
  while (!driver.finished()) {
    if (const Context* context = driver.next_context(0)) player.See(*context);
    player.Act(driver.rounds_played() + 1, driver.next_actions(0));
    driver.Advance().IgnoreError();  // It has no observer that could fail.
    player.Observe(driver.round().actions[0], driver.feedback(0));
    score.Update(driver);
  }
  return score;
}

}  // namespace hannan
