#include "server/engine/plan/plan.h"

#include <cmath>

#include "common/limits.h"
#include "common/random.h"
#include "server/engine/base/secrets.h"
#include "server/engine/formats/spec_version.h"
#include "server/engine/games/registry.h"
#include "server/engine/metrics/basins.h"
#include "server/engine/plan/checks.h"
#include "server/engine/plan/sizes.h"
#include "server/engine/plan/warm_start.h"
#include "server/engine/plan/wire_seat.h"

namespace hannan {
namespace {

void FillDefaults(const Game& game, v1::Spec& spec) {
  spec.clear_sweep();
  if (!spec.has_replicas()) spec.set_replicas(1);
  if (!spec.has_seed()) spec.set_seed(GenerateRandomSeed());
  if (spec.feedback().kind() == v1::FEEDBACK_KIND_UNSPECIFIED) {
    const bool exact = game.capabilities().vectors && !game.capabilities().numerical_vectors;
    spec.mutable_feedback()->set_kind(exact ? v1::FEEDBACK_KIND_VECTOR : v1::FEEDBACK_KIND_BANDIT);
  }
  if (spec.players().empty()) spec.add_players()->set_count(game.player_count());
}

std::vector<int> ListRecordedRounds(const v1::Spec& spec) {
  const int interval = spec.record_every();
  std::vector<int> rounds = {1};
  for (int step = 1; rounds.back() < spec.rounds(); ++step) {
    const double logarithmic =
        step <= 20 ? std::min(step, 10) : std::round(std::pow(10.0, step / 20.0));
    const double next =
        std::min<double>(interval > 0 ? 1.0 * step * interval : logarithmic, spec.rounds());
    if (next > rounds.back()) rounds.push_back(static_cast<int>(next));
  }
  return rounds;
}

absl::Status CheckFeedback(const v1::FeedbackSpec& feedback, const Seat& seat, const Game& game) {
  if (feedback.kind() == v1::FEEDBACK_KIND_VECTOR && !game.capabilities().vectors) {
    return PrependField(
        "feedback.kind",
        Invalid(
            !game.capabilities().external
                ? "must be bandit, as these payoffs have no gradient; or put the actions on a grid"
                : "must be bandit, unless the mechanism has `vectors: true`"));
  }
  return PrependField("feedback", FeedbackChannel::Create(feedback, seat, 0)).status();
}

}  // namespace

absl::StatusOr<PlanPtr> Plan::Create(SpecFile source, LearnerFactory learners,
                                     const SeatOverrides& overrides,
                                     std::shared_ptr<const Game> game) {
  std::shared_ptr<Plan> plan(new Plan());
  plan->game_ = std::move(game);
  plan->source_ = std::make_shared<SpecFile>(std::move(source));
  plan->learners_ = learners;
  HANNAN_RETURN_IF_ERROR(plan->source_->origins.AnnotateError(plan->Resolve(overrides)));
  return plan;
}

absl::Status Plan::Resolve(const SeatOverrides& overrides) {
  v1::Spec& spec = source_->spec;
  HANNAN_RETURN_IF_ERROR(CheckSingleMatchSpec(spec));
  if (spec.version() == 0) spec.set_version(kSpecVersion);
  format_ = {spec.version()};
  if (!game_) {
    const Seating seating(spec, GetDefaultGroups(overrides));
    HANNAN_ASSIGN_OR_RETURN(
        game_, PrependField("game", MakeGame(spec.game(), source_->files, format_, seating)));
  }
  table_bytes_ = CountTableBytes(*game_);
  FillDefaults(*game_, spec);
  HANNAN_RETURN_IF_ERROR(CheckNumericFields(spec));
  recorded_rounds_ = ListRecordedRounds(spec);
  always_reports_ = traces(v1::TRACED_STRATEGY);
  seed_ = spec.seed();

  HANNAN_ASSIGN_OR_RETURN(seats_, ReadSeats(spec, *game_, overrides));
  if (format_.refuses_ignored_settings && HasUnusedFeedback(spec)) {
    return PrependField(
        "feedback", Invalid("applies to no seat, because every entry of `players` has its own "
                            "`feedback`, which inherits only `kind`; move the other fields there"));
  }
  std::vector<ActionSet> action_sets;
  for (const Role& role : game_->GetRevealedGame().roles()) action_sets.push_back(role.actions);
  action_sets_ = std::move(action_sets);
  bool has_action_errors = false;
  for (int i = 0; i < seat_count(); ++i) has_action_errors |= HasActionErrors(i);
  if (spec.action_error() > 0 && !has_action_errors) {
    return PrependField("action_error", Invalid("needs finite actions; remove it"));
  }
  HANNAN_RETURN_IF_ERROR(ReserveMemory(EstimateSeatBytesPerReplica(*game_, seats_)));
  HANNAN_RETURN_IF_ERROR(CheckContextSizes(*this));
  HANNAN_RETURN_IF_ERROR(CheckRevealable(*this));
  HANNAN_RETURN_IF_ERROR(CheckFeedback(spec.feedback(), DescribeSeat(0), *game_));
  for (int i = 0; i < seat_count(); ++i) {
    HANNAN_RETURN_IF_ERROR(PrependField(seats_[i].path, ResolveSeat(seats_[i], DescribeSeat(i))));
    if (!seats_[i].hosted()) remote_seats_.push_back(i);
    reveals_actions_ |= seats_[i].feedback.reveal_actions();
  }
  HANNAN_RETURN_IF_ERROR(
      ReserveMemory((stable_for() > 0 ? 3 : 2) * learner_bytes_));  // With copies.
  DeriveKeys();
  WriteSeats(seats_, spec);
  HANNAN_RETURN_IF_ERROR(ResolveMetrics());
  HANNAN_RETURN_IF_ERROR(CheckTrace(*this));
  return ReserveMemory(GetTraceBytesPerReplica(*this));
}

void Plan::DeriveKeys() {
  // A match that continues stored learners must not repeat the draws that they were trained on.
  std::uint64_t match_seed = seed_;
  if (continues_match()) {
    std::string label = "after";
    for (const PlayerPosition& position : game_->positions()) {
      absl::StrAppend(&label, "-", GetEarlierRoundCount(position.seat));
    }
    match_seed = DeriveKey(seed_, label, 0);
  }
  keys_.clear();
  for (int i = 0; i < seat_count(); ++i) {
    // A learner that keeps learning draws for later round numbers, so it keeps its key.
    const bool keeps_learning = GetEarlierRoundCount(i) > 0 && !seats_[i].frozen;
    const std::vector<int>& players = game_->role(i).players;
    keys_.emplace_back(new Keys{{keeps_learning ? seed_ : match_seed, "seat", players},
                                {match_seed, "noise", players}});
  }
  game_key_ = DeriveKey(match_seed, "seat", game_->player_count());
  last_round_ = rounds();
  if (const v1::Stop& stop = spec().stop(); stop.chance() > 0) {
    const std::uint64_t key = DeriveKey(match_seed, "noise", game_->player_count());
    const double uniform = *UniformStream(key, Purpose::kEnd, 1, {}).At(1);
    const double extra_round_count =
        std::floor(Log(uniform) / Log(1 - std::max(stop.chance(), 1e-15))) + 1;
    last_round_ = static_cast<int>(std::min<double>(stop.after() + extra_round_count, rounds()));
  }
}

PlanPtr Plan::WithSeed(std::uint64_t seed) const {
  const auto plan = std::make_shared<Plan>(*this);
  plan->seed_ = seed;
  plan->DeriveKeys();
  return plan;
}

v1::Spec Plan::GetSeededSpec() const {
  v1::Spec seeded = spec();
  seeded.set_seed(seed_);
  return seeded;
}

absl::Status Plan::ResolveSeat(SeatPlan& seat_plan, const Seat& seat) {
  if (seat_plan.has_feedback_override) {
    HANNAN_RETURN_IF_ERROR(CheckFeedback(seat_plan.feedback, seat, *game_));
  }
  initial_states_.emplace_back();
  all_have_policies_ &= seat_plan.built_in();
  if (!seat_plan.built_in()) return absl::OkStatus();
  const LearnerFactory::Defaults defaults{
      .robust_learners = format_.robust_default_learners,
      .summarize_payoffs = [&] { return SummarizePayoffs(*game_, seat.player); }};
  HANNAN_RETURN_IF_ERROR(
      PrependField("learner", learners_.resolve(seat_plan.learner, seat, defaults)));
  HANNAN_ASSIGN_OR_RETURN(const auto learner,
                          PrependField("learner", learners_.make(seat_plan.learner, seat)));
  const LearnerCapabilities capabilities = learner->GetCapabilities();
  learner_bytes_ += capabilities.extra_bytes_per_replica * seat_plan.player_count;
  const bool has_policy = capabilities.policy_change_rounds != nullptr;
  if (has_policy && NeedsPolicies(spec())) seat_plan.occupant = Occupant::kHostedLearner;
  all_have_policies_ &= has_policy && seat_plan.hosted();
  if (!seat_plan.start) return absl::OkStatus();
  HANNAN_ASSIGN_OR_RETURN(InitialState start,
                          PrependField("start", InitialState::Read(*seat_plan.start, source_->files,
                                                                   StateOf(*learner).Save({0}),
                                                                   seat_plan.player_count)));
  if (start.rounds() > limits::kMaxRounds - rounds()) {
    return PrependField("start.from", Invalid("the stored learner has played ", start.rounds(),
                                              " rounds, so `rounds` must be at most ",
                                              limits::kMaxRounds - start.rounds()));
  }
  initial_states_.back() = std::make_shared<InitialState>(std::move(start));
  has_basins_ = HasBasins(*game_);
  return absl::OkStatus();
}

absl::Status Plan::ResolveMetrics() {
  HANNAN_ASSIGN_OR_RETURN(MetricSet metrics, MetricSet::Create(source_->spec, *game_, format_));
  metrics_ = std::make_shared<MetricSet>(std::move(metrics));
  if (metrics_->Requires(&MetricRequirements::policies) && !all_have_policies_) {
    return PrependField(
        "metrics",
        Invalid("`deviation` needs a learner with a policy, such as q_learning, in every seat"));
  }
  ever_reports_ =
      always_reports_ || has_basins_ || metrics_->Requires(&MetricRequirements::reports);
  needs_vectors_ = metrics_->Requires(&MetricRequirements::vectors) ||
                   std::ranges::any_of(seats_, [](const SeatPlan& seat) {
                     return seat.feedback.kind() == v1::FEEDBACK_KIND_VECTOR;
                   });
  HANNAN_RETURN_IF_ERROR(ReserveMemory(metrics_->GetExtraBytesPerReplica()));
  const auto evaluator = game_->NewEvaluator(MakeBlock({}));
  series_table_ = SeriesTable(*game_, NewMetrics(*evaluator), game_->NewRound(1));
  return ReserveMemory(16.0 * static_cast<double>(series_table_.row_count()));
}

Metrics Plan::NewMetrics(const Evaluator& evaluator) const {
  Metrics metrics = metrics_->Instantiate(evaluator);
  AddConvergenceMetrics(*metrics_, evaluator.block(), all_have_policies_, metrics);
  if (has_basins_) metrics.push_back(NewBasinMetric(*game_, evaluator.replica_count()));
  return metrics;
}

absl::Status Plan::ReserveMemory(double bytes_per_replica) {
  bytes_per_replica_ += bytes_per_replica;
  return CheckMemory(table_bytes_, bytes_per_replica_, spec().replicas());
}

Seat Plan::DescribeSeat(int seat) const {
  const v1::FeedbackSpec& feedback = seats_[seat].feedback;
  return {.player = seat,
          .actions = game_->role(seat).actions,
          .feedback = feedback.kind() == v1::FEEDBACK_KIND_BANDIT ? FeedbackKind::kBandit
                                                                  : FeedbackKind::kVector,
          .rounds = rounds(),
          .key = keys_.empty() ? 0 : seat_key(seat),
          .max_delay = GetMaxDelay(feedback),
          .revealed = feedback.reveal_actions() ? action_sets_ : SharedVector<ActionSet>(),
          .context = game_->role(seat).context,
          .action_values = game_->role(seat).action_values,
          .profile_index = game_->role(seat).profile_index};
}

Seat Plan::MakeSeat(const MemberRange& members, ReplicaRange replicas) const {
  Seat seat = DescribeSeat(members.seat);
  seat.replicas = {replicas.first, replicas.count * members.count};
  seat.group_size = static_cast<int>(members.count);
  const RandomKeys keys = keys_[members.seat]->seat.GetKeys(members);
  seat.key = keys.values[0];
  seat.more_keys.assign(keys.values.begin() + 1, keys.values.end());
  return seat;
}

FeedbackChannel Plan::NewFeedbackChannel(const Seat& seat, Index first_member) const {
  const v1::FeedbackSpec& feedback = seats_[seat.player].feedback;
  const bool is_random = feedback.has_noise() || seat.max_delay;
  return FeedbackChannel::Create(
             feedback, seat,
             is_random ? GetNoiseKeys({seat.player, first_member, seat.group_size}) : RandomKeys(0))
      .value();
}

ReplicaBlock Plan::MakeBlock(ReplicaRange replicas, ThreadPool* thread_pool) const {
  return {.replicas = replicas,
          .rounds = last_round(),
          .stable_for = stable_for(),
          .key = game_key(),
          .vectors = needs_vectors_,
          .reveals_actions = reveals_actions_,
          .thread_pool = thread_pool};
}

bool Plan::requests_vectors() const {
  const GameCapabilities& capabilities = game_->capabilities();
  return capabilities.vectors &&
         (needs_vectors_ || (capabilities.regret && !capabilities.searched_regret) ||
          (capabilities.best_responses && !capabilities.searched_gains));
}

LocalLearner Plan::NewLearner(const Seat& seat, Index first_member) const {
  const int player = seat.player;
  auto learner = learners_.make(seats_[player].learner, seat).value();
  LearnerView view{.state = std::make_shared<State>(StateOf(*learner)),
                   .policy_change_rounds = learner->GetCapabilities().policy_change_rounds,
                   .earlier_round_count = GetEarlierRoundCount(player)};
  if (initial_states_[player]) {
    view.state->Load(initial_states_[player]->GetSavedState(seat, first_member));
  }
  return {
      ApplyWarmStart(std::move(learner), seat, GetEarlierRoundCount(player), seats_[player].frozen),
      std::move(view)};
}

}  // namespace hannan
