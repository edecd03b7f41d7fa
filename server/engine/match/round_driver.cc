#include "server/engine/match/round_driver.h"

#include "server/engine/formats/state_file.h"

namespace hannan {

// The order of a round. Simulation, servers, the C interface, replay and `check` all run this.
absl::Status RoundDriver::Advance() {
  if (awaited_ == Awaited::kFirstContexts) return TakeFirstContexts();
  const int number = round_.number + 1;
  if (awaited_ == Awaited::kActions) {
    // Context and action. The other seats' actions are already in next_inputs_.
    players_.Act(number, round_.next_contexts, NeedsReports(), next_inputs_->actions);
    // Action error.
    if (action_errors_) action_errors_->Apply(number, *next_inputs_);
    if (plan_.has_mechanism()) {
      awaited_ = Awaited::kOutcomes;
      return absl::OkStatus();
    }
  }
  HANNAN_RETURN_IF_ERROR(BeginRound());
  // Payoff.
  evaluator_->EvaluateAndAccumulate(round_, round_);
  // State transition.
  if (round_.state.rows() > 0) evaluator_->AdvanceState(round_);
  // Next context.
  if (!round_.contexts.empty()) evaluator_->WriteContexts(number + 1, round_.next_contexts);
  // Metrics, from the outcomes without noise.
  RoundObserver::AddToAll(round_, metric_observers_);
  // Feedback, from which the local players learn.
  players_.DeliverFeedback(round_);
  // Stopping.
  if (stopping_) stopping_->Update(round_);
  EndRound();
  return absl::OkStatus();
}

RoundDriver::RoundDriver(const Plan& plan, ReplicaRange replicas, LocalSeats local_seats,
                         ThreadPool* thread_pool)
    : plan_(plan),
      round_(plan.game().NewRound(replicas.count)),
      evaluator_(plan.game().NewEvaluator(plan.MakeBlock(replicas, thread_pool))),
      metrics_(plan.NewMetrics(*evaluator_)),
      players_(plan, replicas, local_seats, round_, thread_pool),
      next_recorded_round_(plan.recorded_rounds().data()) {
  if (local_seats == LocalSeats::kHosted && plan.networked()) {
    next_inputs_ = &staged_inputs_.emplace(round_);
  }
  round_.learners = players_.views();
  for (const auto& metric : metrics_) metric_observers_.push_back(metric.get());
  if (plan.spec().action_error() > 0) action_errors_.emplace(plan, replicas);
  if (plan.stable_for() > 0) stopping_.emplace(plan, metrics_, round_);
  if (round_.contexts.empty()) return;
  if (plan.has_mechanism()) {
    awaited_ = Awaited::kFirstContexts;
  } else {
    evaluator_->WriteContexts(1, round_.next_contexts);
  }
}

absl::Status RoundDriver::TakeFirstContexts() {
  for (auto* observer : observers_) HANNAN_RETURN_IF_ERROR(observer->OnExternalInputs(*this));
  evaluator_->WriteContexts(1, round_.next_contexts);
  awaited_ = Awaited::kActions;
  return absl::OkStatus();
}

// A hidden end asks for no report, because a remote seat would learn of it from the request. With
// stable_for it always does, or the result would depend on whether some replica may settle.
inline bool RoundDriver::NeedsReports() {
  const int number = round_.number + 1;
  while (*next_recorded_round_ < number) ++next_recorded_round_;
  const bool is_measured = *next_recorded_round_ == number || (stopping_ && MayEndEarly());
  return plan_.always_reports() || (is_measured && plan_.ever_reports());
}

inline absl::Status RoundDriver::BeginRound() {
  if (staged_inputs_) {
    for (auto* observer : observers_) HANNAN_RETURN_IF_ERROR(observer->OnExternalInputs(*this));
    round_.actions.swap(staged_inputs_->actions);
    round_.intended_actions.swap(staged_inputs_->intended_actions);
  }
  ++round_.number;
  round_.contexts.swap(round_.next_contexts);
  return absl::OkStatus();
}

inline void RoundDriver::EndRound() {
  const bool is_last = round_.number == plan_.last_round() || round_.playing.empty();
  awaited_ = is_last ? Awaited::kNothing : Awaited::kActions;
  for (auto* observer : observers_) observer->OnRoundPlayed(*this);
}

const Context* RoundDriver::next_context(int seat) const {
  return plan_.game().role(seat).context.empty() ? nullptr : &round_.next_contexts[seat];
}

bool RoundDriver::MayEndEarly() const {
  const int number = round_.number + 1;
  return number < plan_.rounds() &&
         (number == plan_.last_round() || (stopping_ && stopping_->MayStopIn(number)));
}

void RoundDriver::ReadMetrics(Batch& values) const {
  const auto [first, count] = replicas();
  if (!round_.playing.empty()) plan_.series_table().Read(metrics_, round_, replicas(), values);
  for (Index r = 0; stopping_ && r < count; ++r) {
    const Stopping::End* end = FindEnd(r);
    for (Index s = 0; end != nullptr && s < values.rows(); ++s) {
      values(s, first + r) = end->values[s];
    }
  }
}

double RoundDriver::GetLastAction(int seat, Index member, Index component, Index r) const {
  const Stopping::End* end = FindEnd(r);
  return end ? end->actions[seat][member * plan_.game().role(seat).actions.size + component]
             : round_.actions[seat].Component(component, member * replicas().count + r);
}

SavedState RoundDriver::SaveLearnerState(int seat) const {
  const Index lane_count = evaluator_->lane_count(seat);
  SavedState state = round_.learners[seat].Save(MakeIndexRange(lane_count));
  if (state.empty()) return state;
  StateArray rounds{kRoundArray, {1}};
  for (Index lane = 0; lane < lane_count; ++lane) {
    const Stopping::End* end = FindEnd(lane % replicas().count);
    for (std::size_t a = 0; end != nullptr && a < state.size(); ++a) {
      std::ranges::copy(end->states[seat][a].replica_cells(lane / replicas().count),
                        state[a].replica_cells(lane).begin());
    }
    const int last_round = end ? end->round : round_.number;
    rounds.cells.push_back(plan_.GetEarlierRoundCount(seat) +
                           (plan_.seat(seat).frozen ? 0 : last_round));
  }
  state.push_back(std::move(rounds));
  return state;
}

}  // namespace hannan
