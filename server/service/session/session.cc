#include "server/service/session/session.h"

#include "absl/strings/str_join.h"
#include "common/text.h"
#include "server/engine/match/substitute.h"
#include "server/service/session/round_messages.h"

namespace hannan {
namespace {

// Longer work would block other matches, so it runs on a worker thread.
constexpr double kMaxInlineWorkSeconds = 0.002;
// How long a match that needs no input runs before it yields to the event loop.
constexpr double kTimeSliceSeconds = 0.02;
// An agent with more unread feedback messages than this is disconnected.
constexpr int kMaxUnreadMessages = 8;

}  // namespace

Session::Session(std::unique_ptr<StoredMatch> match, Options options, Executor& executor)
    : stored_match_(std::move(match)),
      match_(stored_match_->match()),
      plan_(*stored_match_->plan()),
      options_(std::move(options)),
      executor_(executor),
      policy_(plan_.spec(), options_.managed_agents),
      seats_(plan_, summary()),
      incident_log_(options_.name, plan_, summary(), options_.log),
      catch_up_manager_(stored_match_->plan(), stored_match_->directory() / kJournalName, executor),
      rounds_played_(match_.rounds_played()),
      awaited_(match_.driver().awaited()),
      // Until a round has been timed, estimate from the match's memory size.
      work_seconds_(plan_.EstimateMemoryBytes() > 2e7 ? 1 : 0) {
  if (plan_.has_mechanism()) {
    const auto on_payoffs = [this] {
      AdvanceDriver();
      Advance();
    };
    const auto on_connection_lost = [this](IncidentKind kind, const std::string& detail) {
      HandleConnectionLoss(plan_.seat_count(), kind, detail, true);
      Advance();
    };
    const auto restart_timeout = [this] { EnterPhase(Phase::kAwaitingPayoffs); };
    mechanism_.emplace(
        plan_, rounds_played_,
        MechanismConnection::Callbacks{on_payoffs, restart_timeout, on_connection_lost});
  }
  if (is_complete()) stop_request_ = StopRequest();
  incident_log_.LogEvent(MatchEvent::kOpened, rounds_played_ + 1,
                         rounds_played_ == 0 ? "" : "resumed from the journal");
}

void Session::OnMessage(int seat, const v1::AgentMessage& message) {
  if (stop_request_) return;
  absl::Status status = AcceptTranscript(seat, message);
  if (status.ok() && !message.has_leave() && !HasOnlyTranscript(message)) {
    status = AcceptAction(seat, message);
  }
  if (message.has_leave()) {
    seats_.EndStream(seat, v1::End::OUTCOME_STOPPED, "you left", rounds_played_);
    VacateSeat(seat, IncidentKind::kLeft, SanitizeText(message.leave().reason(), 1000));
  } else if (!status.ok()) {
    const std::string reason = absl::StrCat("round ", rounds_played_ + 1, ": ", status.message());
    seats_.EndStream(seat, v1::End::OUTCOME_REJECTED, reason, rounds_played_);
    VacateSeat(seat, IncidentKind::kRejected, reason);
  }
  Advance();
}

absl::Status Session::AcceptAction(int seat, const v1::AgentMessage& message) {
  const SeatConnection& connection = seats_[seat];
  if (!message.has_action()) return Invalid("expected an Action");
  if (connection.state != SeatState::kConnected) {
    return Invalid("an action came before Seat or Resume");
  }
  const int round = message.action().round();
  const bool is_stale =
      round > connection.last_action_round && round <= connection.last_missed_round;
  seats_.Update(seat, [round](SeatConnection& updated) { updated.last_action_round = round; });
  if (is_stale) return absl::OkStatus();
  if (!connection.is_action_pending() || !is_round_open()) {
    return Invalid("a second action came before the feedback");
  }
  if (round != rounds_played_ + 1) {
    return Invalid("got an action for round ", round, ", expected round ", rounds_played_ + 1);
  }
  Actions& actions = match_.driver().next_actions(seat);
  HANNAN_RETURN_IF_ERROR(FromWire(message.action(), plan_.game().role(seat).actions, actions));
  actions.reported = actions.reported && plan_.reports(round);
  seats_.SetActionState(seat, ActionState::kReceived);
  return absl::OkStatus();
}

void Session::Advance() {
  while (phase_ < Phase::kProcessing) {
    for (const v1::Incident& incident : incident_log_.TakeNewIncidents()) {
      if (const absl::Status status = match_.RecordIncident(incident);
          !status.ok() && !stop_request_) {
        stop_request_ = {status};
      }
    }
    StoreNewTranscriptEntries();
    if (stop_request_) return Finish();
    if (!is_round_open()) return;
    if (awaited_ == Awaited::kFirstContexts) {
      return mechanism_->connected() ? QueryMechanism() : void();
    }
    for (int seat = 0; seats_.any_catching_up() && seat < seats_.size(); ++seat) {
      if (seats_[seat].state == SeatState::kCatchingUp) ContinueCatchUp(seat);
    }
    if (seats_.any_action_pending() || (mechanism_ && !mechanism_->connected())) return;
    if (!play_start_time_) play_start_time_ = std::chrono::steady_clock::now();
    AdvanceDriver();
  }
}

void Session::AdvanceDriver() {
  substituted_seats_.clear();
  bool is_time_slice = !mechanism_;  // Whether no later round can need input.
  for (const int seat : plan_.remote_seats()) {
    const bool is_substituted =
        awaited_ == Awaited::kActions && seats_[seat].action_state != ActionState::kReceived;
    if (is_substituted) substituted_seats_.push_back(seat);
    is_time_slice &= seats_[seat].state == SeatState::kForfeited;
  }
  phase_ = Phase::kProcessing;
  const auto on_done = [this, start = executor_.Now()](const absl::Status& status) {
    work_seconds_ = std::max(SecondsBetween(start, executor_.Now()), work_seconds_ / 2);
    OnDriverAdvanced(status);
  };
  if (!is_time_slice && work_seconds_ < kMaxInlineWorkSeconds) return on_done(RunDriver(false));
  executor_.OffloadWithResult(
      [this, is_time_slice] { return RunDriver(is_time_slice); },
      [this, self = shared_from_this(), on_done](const absl::Status& status) {
        on_done(status);
        Advance();
      });
}

absl::Status Session::RunDriver(bool is_time_slice) {
  const TimePoint start = is_time_slice ? executor_.Now() : TimePoint();
  do {
    for (const int seat : substituted_seats_) WriteSubstituteActions(plan_, seat, match_.driver());
    HANNAN_RETURN_IF_ERROR(match_.Advance());
  } while (is_time_slice && !match_.finished() &&
           SecondsBetween(start, executor_.Now()) < kTimeSliceSeconds);
  return absl::OkStatus();
}

void Session::OnDriverAdvanced(const absl::Status& status) {
  rounds_played_ = match_.rounds_played();
  if (!status.ok()) {
    stop_request_ = {status};
    return EnterPhase(Phase::kAwaitingActions);
  }
  awaited_ = match_.driver().awaited();
  if (awaited_ == Awaited::kOutcomes) return QueryMechanism();
  rounds_played_ == 0 ? EnterPhase(Phase::kAwaitingSeats) : OpenRound();
}

void Session::QueryMechanism() {
  EnterPhase(Phase::kAwaitingPayoffs);
  if (!stop_request_) mechanism_->RequestPayoffs(match_.driver());
}

void Session::OpenRound() {
  if (is_complete()) stop_request_ = StopRequest();
  for (const int seat : plan_.remote_seats()) {
    if (seats_[seat].state == SeatState::kConnected) SendFeedback(seat);
    seats_.SetActionState(seat, ActionState::kPending);
  }
  EnterPhase(Phase::kAwaitingActions);
  if (stop_request_ || work_seconds_ >= kMaxInlineWorkSeconds) return;
  match_.driver().PrepareNoise();  // Overlaps with the agents' computation.
  work_seconds_ = std::max(work_seconds_, SecondsBetween(wait_.start_time, executor_.Now()));
}

void Session::SendFeedback(int seat) {
  const SeatConnection& connection = seats_[seat];
  if (connection.link->backlog() > kMaxUnreadMessages) {
    connection.link->Close(
        absl::UnavailableError("too much feedback is unread; join again to catch up"));
    return VacateSeat(seat, IncidentKind::kDisconnected, "it fell behind");
  }
  v1::Feedback& feedback = *feedback_message_.mutable_feedback();
  WriteFeedback(match_.driver(), seat, connection.action_state != ActionState::kReceived, feedback);
  feedback.set_last(is_complete() && rounds_played_ < plan_.rounds());
  WriteNextContext(match_.driver(), seat, feedback_message_);
  connection.link->Send(feedback_message_);
}

void Session::Stop(const absl::Status& reason, bool cancelled) {
  if (stop_request_) return;
  stop_request_ = {reason, cancelled};
  Advance();
}

void Session::Finish() {
  phase_ = Phase::kProcessing;
  if (mechanism_) mechanism_->StopListening();
  const double seconds =
      play_start_time_ ? SecondsBetween(*play_start_time_, std::chrono::steady_clock::now()) : 0;
  if (stop_request_->cancelled) match_.MarkCancelled();
  const auto outcome = std::make_shared<absl::Status>(stop_request_->reason);
  const auto on_finished = [this, self = shared_from_this(), outcome] {
    stop_request_->reason = *outcome;
    phase_ = Phase::kEnded;
    if (options_.on_end) options_.on_end(*this);
    const auto end_outcome = is_complete() ? v1::End::OUTCOME_COMPLETE : v1::End::OUTCOME_STOPPED;
    // The actual reason is withheld, because it may quote another seat's action or message.
    const std::string reason = is_complete() ? "" : "the server ended the match early";
    for (int seat = 0; seat < seats_.size(); ++seat) {
      seats_.EndStream(seat, end_outcome, reason, rounds_played_);
    }
    if (mechanism_) mechanism_->EndStream(end_outcome, reason);
    incident_log_.LogEvent(
        MatchEvent::kEnded, rounds_played_ + 1,
        outcome->ok() ? GetEnumName(MatchState::kComplete) : std::string(outcome->message()));
  };
  executor_.Offload([this, outcome, seconds] { *outcome = match_.Finish(*outcome, seconds); },
                    on_finished);
}

void Session::Tick() {
  if (ended()) return;
  UpdateThroughputAndSync();
  const TimePoint previous_tick_time = std::exchange(last_tick_time_, executor_.Now());
  if (phase_ < Phase::kProcessing && !stop_request_) {
    EnforceDeadlines(SecondsBetween(previous_tick_time, last_tick_time_));
  }
  Advance();
}

std::vector<int> Session::GetAwaitedSeats() const {
  std::vector<int> awaited_seats;
  for (int seat = 0; is_round_open() && seat < seats_.size(); ++seat) {
    const SeatConnection& connection = seats_[seat];
    if (phase_ == Phase::kAwaitingSeats ? connection.state == SeatState::kVacant
                                        : connection.is_action_pending()) {
      awaited_seats.push_back(seat);
    }
  }
  if (mechanism_ && (phase_ == Phase::kAwaitingPayoffs || !mechanism_->connected())) {
    awaited_seats.push_back(seats_.size());
  }
  return awaited_seats;
}

void Session::EnforceDeadlines(double elapsed_seconds) {
  for (const int seat :
       phase_ == Phase::kAwaitingActions ? GetAwaitedSeats() : std::vector<int>()) {
    seats_.Update(seat, [&](SeatConnection& connection) {
      connection.total_wait_seconds += elapsed_seconds;
    });
    MaybeForfeit(seat);
  }
  const std::vector<int> awaited_seats = GetAwaitedSeats();
  const bool is_awaiting_seats = phase_ == Phase::kAwaitingSeats;
  if (awaited_seats.empty()) {
    return is_awaiting_seats ? EnterPhase(Phase::kAwaitingActions) : void();
  }

  const double wait_seconds = SecondsBetween(wait_.start_time, executor_.Now());
  const auto append_name = [this](std::string* out, int seat) { *out += FormatSeatName(seat); };
  const std::string names =
      absl::StrJoin(absl::MakeSpan(awaited_seats).subspan(0, 20), ", ", append_name) +
      (awaited_seats.size() > 20 ? ", ..." : "");
  if (wait_seconds >= 2 && !std::exchange(wait_.logged, true)) {
    incident_log_.LogEvent(MatchEvent::kWaiting, rounds_played_ + 1, "for " + names);
  }

  using WaitKind = DeadlinePolicy::WaitKind;
  const double timeout_seconds = policy_.GetTimeoutSeconds(is_awaiting_seats ? WaitKind::kSeats
                                                           : is_round_open() ? WaitKind::kActions
                                                                             : WaitKind::kPayoffs);
  if (wait_seconds < timeout_seconds) return;
  if (!policy_.substitutes() || awaited_seats.back() == seats_.size()) {
    for (const int seat : awaited_seats) RecordIncident(IncidentKind::kStalled, seat);
    stop_request_ = {absl::DeadlineExceededError(absl::StrCat(
        "waited ", timeout_seconds, " s for ", names,
        is_awaiting_seats ? " to join before round " : " in round ", rounds_played_ + 1))};
    return;
  }
  if (is_awaiting_seats) {
    return EnterPhase(Phase::kAwaitingActions);  // Connected seats get a full round_seconds.
  }
  for (const int seat : awaited_seats) {
    seats_.Update(seat, [this](SeatConnection& connection) {
      connection.action_state = ActionState::kMissed;
      connection.last_missed_round = rounds_played_ + 1;
    });
    RecordIncident(IncidentKind::kSubstituted, seat);
    MaybeForfeit(seat);
  }
}

void Session::MaybeForfeit(int seat) {
  const auto reason =
      policy_.GetForfeitReason(CountIncidents(incident_log_.seat(seat), IncidentKind::kSubstituted),
                               seats_[seat].total_wait_seconds);
  if (!reason) return;
  RecordIncident(IncidentKind::kForfeited, seat, *reason);
  seats_.EndStream(seat, v1::End::OUTCOME_FORFEITED, "forfeited " + *reason, rounds_played_);
  seats_.SetState(seat, SeatState::kForfeited);
  catch_up_manager_.RemoveSeat(seat);
}

void Session::UpdateThroughputAndSync() {
  const double seconds = SecondsBetween(throughput_.sample_time, executor_.Now());
  if (seconds < 1) return;
  const int rounds = rounds_played_ - std::exchange(throughput_.round, rounds_played_);
  throughput_.rounds_per_second = rounds / seconds;
  throughput_.sample_time = executor_.Now();
  const auto file = stored_match_->journal_file();
  if (rounds == 0 || file == nullptr || std::exchange(throughput_.syncing, true)) return;
  executor_.OffloadWithResult([file] { return file->Sync(); },
                              [this, self = shared_from_this()](const absl::Status& status) {
                                throughput_.syncing = false;
                                if (!status.ok()) Stop(status);
                              });
}

}  // namespace hannan
