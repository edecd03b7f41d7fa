// Session's connection handling: joining, catching up, disconnecting and status.
#include "common/text.h"
#include "server/engine/base/secrets.h"
#include "server/engine/plan/wire_seat.h"
#include "server/service/session/round_messages.h"
#include "server/service/session/session.h"

namespace hannan {

// A mechanism has the index after the last seat.
absl::StatusOr<int> Session::ChooseSeat(const v1::Join& join) const {
  std::optional<int> requested_seat;
  if (join.has_seat()) requested_seat = join.seat();
  if (join.mechanism()) requested_seat = seats_.size();
  if (!join.token().empty() || !options_.open_seats) {
    for (int i = 0; i < seats_.size() + (mechanism_ ? 1 : 0); ++i) {
      if (AreTokensEqual(options_.tokens[i], join.token()) && requested_seat.value_or(i) == i) {
        return i;
      }
    }
    return InvalidTokenError();
  }
  if (requested_seat) return *requested_seat;
  std::optional<int> first_vacant_seat;
  for (int i = 0; i < seats_.size(); ++i) {
    if (seats_[i].state != SeatState::kVacant || plan_.seat(i).human) continue;
    // A restarted agent is matched to its previous seat by name.
    if (rounds_played_ > 0 && !join.name().empty() &&
        incident_log_.seat(i).agent() == join.name()) {
      return i;
    }
    if (!first_vacant_seat) first_vacant_seat = i;
  }
  if (first_vacant_seat) return *first_vacant_seat;
  return absl::AlreadyExistsError("every seat is taken");
}

absl::StatusOr<Admission> Session::Join(const v1::Join& join, SeatLink& link) {
  HANNAN_ASSIGN_OR_RETURN(const int seat, ChooseSeat(join));
  if (join.mechanism() && !mechanism_) return absl::NotFoundError("this match needs no mechanism");
  if (!join.mechanism() && (seat < 0 || seat >= seats_.size())) {
    return absl::NotFoundError(
        absl::StrCat("there is no seat ", seat, "; the seats are 0 to ", seats_.size() - 1));
  }
  if (stop_request_) return absl::NotFoundError("the match has ended");
  if (join.has_key() &&
      join.key() != (join.mechanism() ? plan_.game_key() : plan_.seat_key(seat))) {
    return absl::NotFoundError("the server is now playing a different match");
  }
  const auto admission =
      join.mechanism() ? AdmitMechanism(join, link) : AdmitAgent(seat, join, link);
  if (admission.ok()) Advance();
  return admission;
}

absl::StatusOr<Admission> Session::AdmitMechanism(const v1::Join& join, SeatLink& link) {
  const int seat = seats_.size();
  if (mechanism_->connected()) {
    if (join.token().empty() && !join.has_key()) {
      return absl::AlreadyExistsError(FormatSeatName(seat) + " is taken");
    }
    mechanism_->EndStream(v1::End::OUTCOME_REJECTED, "another connection took this seat");
    HandleConnectionLoss(seat, IncidentKind::kDisconnected, "another connection took the seat",
                         true);
  }
  const bool has_first_contexts = awaited_ != Awaited::kFirstContexts;
  std::unique_ptr<MechanismRecap> recap;
  if (join.has_observed() && has_first_contexts &&
      (rounds_played_ > 0 || plan_.game().has_contexts())) {
    HANNAN_ASSIGN_OR_RETURN(
        recap,
        MechanismRecap::Open(plan_, stored_match_->directory() / kJournalName, rounds_played_));
  }
  RecordJoin(seat, join, SanitizeText(join.name(), 100), false);
  mechanism_->Connect(link, !has_first_contexts, std::move(recap));
  return Admission{&*mechanism_, seat};
}

absl::StatusOr<Admission> Session::AdmitAgent(int seat, const v1::Join& join, SeatLink& link) {
  const SeatState state = seats_[seat].state;
  if (join.human() && !plan_.seat(seat).human) {
    return absl::FailedPreconditionError(FormatSeatName(seat) + " does not have `human: true`");
  }
  if (state == SeatState::kForfeited) {
    return absl::FailedPreconditionError(FormatSeatName(seat) + " has forfeited");
  }
  if (const ContextForm& context = plan_.game().role(seat).context;
      !context.empty() && !join.reads_context()) {
    return ContextNotReadError(seat, context);
  }
  if (join.has_observed() && !plan_.journalled() && join.observed() < rounds_played_ - 1) {
    return absl::FailedPreconditionError("this match keeps no journal to catch up from");
  }
  if (state != SeatState::kVacant) {
    if (state == SeatState::kHosted || (join.token().empty() && !join.has_key())) {
      return absl::AlreadyExistsError(FormatSeatName(seat) + " is taken");
    }
    seats_.EndStream(seat, v1::End::OUTCOME_REJECTED, "another connection took this seat",
                     rounds_played_);
    VacateSeat(seat, IncidentKind::kDisconnected, "another connection took the seat");
  }
  seats_.Update(seat, [&](SeatConnection& connection) {
    connection.state = SeatState::kCatchingUp;
    connection.link = &link;
    connection.seat_message_sent = false;
    connection.observed_round =
        join.has_observed() ? std::optional(std::max(join.observed(), 0)) : std::nullopt;
    connection.reads_transcript =
        join.reads_transcript() && join.has_observed() && plan_.journalled();
    connection.last_action_round = 0;
  });
  const bool plays_suggestion = join.plays_suggestion();
  RecordJoin(seat, join,
             plays_suggestion && join.name().empty() ? GetLearnerName(plan_.seat(seat).learner)
                                                     : SanitizeText(join.name(), 100),
             plays_suggestion);
  return Admission{this, seat};
}

void Session::RecordJoin(int seat, const v1::Join& join, std::string name, bool plays_suggestion) {
  if (name.empty()) name = plays_suggestion ? "default learner" : "unnamed";
  IncidentKind kind = join.has_observed() || rounds_played_ == 0 ? IncidentKind::kRejoined
                                                                 : IncidentKind::kRestarted;
  if (incident_log_.seat(seat).agent().empty()) kind = IncidentKind::kJoined;
  incident_log_.RecordIncident(kind, seat, rounds_played_ + 1, name, plays_suggestion);
}

void Session::SendSeatMessage(int seat) {
  const int observed_round = seats_[seat].observed_round > rounds_played_
                                 ? 0
                                 : seats_[seat].observed_round.value_or(rounds_played_);
  if (seats_[seat].reads_transcript) transcript_log_.StartReading(seat, observed_round);
  const bool is_catching_up = observed_round < rounds_played_ || transcript_log_.is_reading(seat);
  seats_.Update(seat, [&](SeatConnection& connection) {
    connection.seat_message_sent = true;
    connection.observed_round = observed_round;
    if (!is_catching_up) connection.state = SeatState::kConnected;
  });
  v1::ServerMessage message;
  v1::Seat& seat_message = *message.mutable_seat() = MakeWireSeat(plan_, seat);
  seat_message.set_match(options_.name);
  *seat_message.mutable_learner() = plan_.seat(seat).learner;
  if (plan_.always_reports()) {
    for (int round = 1; round <= plan_.rounds(); ++round) seat_message.add_report_rounds(round);
  } else if (plan_.ever_reports()) {
    seat_message.mutable_report_rounds()->Assign(plan_.recorded_rounds().begin(),
                                                 plan_.recorded_rounds().end());
  }
  seat_message.set_next_round(observed_round + 1);
  seat_message.set_catching_up(is_catching_up);
  seat_message.set_transcript_length(transcript_log_.GetEntryCount(seat));
  if (!seat_message.catching_up()) WriteNextContext(match_.driver(), seat, message);
  seats_[seat].link->Send(message);
}

void Session::ContinueCatchUp(int seat) {
  const SeatConnection& connection = seats_[seat];
  if (!connection.seat_message_sent) SendSeatMessage(seat);
  if (connection.state != SeatState::kCatchingUp || catch_up_manager_.is_fetching(seat) ||
      connection.link->backlog() > 0) {
    return;
  }
  if (transcript_log_.is_reading(seat)) return SendStoredTranscript(seat);
  if (*connection.observed_round >= rounds_played_ - 1) {  // The last round is still in the driver.
    if (*connection.observed_round < rounds_played_) {
      connection.link->Send(MakeRecapMessage(match_.driver(), seat));
    }
    v1::ServerMessage message;
    message.mutable_resume()->set_round(rounds_played_ + 1);
    WriteNextContext(match_.driver(), seat, message);
    connection.link->Send(message);
    catch_up_manager_.RemoveSeat(seat);
    return seats_.SetState(seat, SeatState::kConnected);
  }
  if (!plan_.journalled()) {
    seats_.EndStream(seat, v1::End::OUTCOME_REJECTED,
                     "this match keeps no journal to catch up from", rounds_played_);
    return VacateSeat(seat, IncidentKind::kDisconnected, "it fell behind");
  }
  catch_up_manager_.FetchRecaps(
      seat, *connection.observed_round, rounds_played_,
      [this, self = shared_from_this(), seat](const CatchUpManager::RecapsOrError& recaps) {
        if (!recaps.ok()) return Stop(recaps.status());
        if (ended()) return;
        for (const v1::ServerMessage& recap : *recaps) {
          seats_[seat].link->Send(recap);
          seats_.Update(seat, [](SeatConnection& updated) { ++*updated.observed_round; });
        }
        const bool is_catching_up = seats_[seat].state == SeatState::kCatchingUp;
        if (is_catching_up && !policy_.substitutes()) wait_.start_time = executor_.Now();
        Advance();
      });
}

void Session::OnDrained(int seat) {
  if (seats_[seat].state == SeatState::kCatchingUp) Advance();
}

void Session::OnDisconnect(int seat) {
  VacateSeat(seat, IncidentKind::kDisconnected, "");
  Advance();
}

void Session::VacateSeat(int seat, IncidentKind kind, const std::string& detail) {
  seats_.Update(seat, [this](SeatConnection& connection) {
    connection.link = nullptr;
    connection.state = SeatState::kVacant;
    if (is_round_open() && connection.action_state == ActionState::kReceived) {
      connection.action_state = ActionState::kPending;
    }
  });
  catch_up_manager_.RemoveSeat(seat);
  transcript_log_.StopReading(seat);
  HandleConnectionLoss(seat, kind, detail,
                       kind != IncidentKind::kDisconnected && policy_.needs_every_agent());
}

void Session::HandleConnectionLoss(int seat, IncidentKind kind, const std::string& detail,
                                   bool is_fatal) {
  if (stop_request_) return;
  RecordIncident(kind, seat, detail);
  if (!is_fatal) return;
  stop_request_ = {absl::AbortedError(
      absl::StrCat(FormatSeatName(seat), kind == IncidentKind::kRejected ? " was " : " ",
                   GetEnumName(kind), detail.empty() ? "" : ": ", detail))};
}

std::string Session::FormatSeatName(int seat) const {
  return seat == seats_.size() ? "the mechanism" : absl::StrCat("seat ", seat);
}

v1::MatchStatus Session::GetStatus() const {
  v1::MatchStatus status;
  if (ended()) {
    status = MakeMatchStatus(options_.name, summary());
  } else {
    status.set_name(options_.name);
    status.set_game(plan_.game().title());
    status.set_rounds(plan_.rounds());
    status.set_rounds_played(rounds_played_);
    status.set_replicas(plan_.spec().replicas());
    status.set_rounds_per_second(throughput_.rounds_per_second);
    const auto add_seat = [&](SeatState state) {
      const v1::MatchStatus::Seat& recorded = incident_log_.seat(status.seats_size());
      (*status.add_seats() = recorded).set_state(GetEnumName(state));
    };
    for (int seat = 0; seat < seats_.size(); ++seat) add_seat(seats_[seat].state);
    if (mechanism_) add_seat(mechanism_->connected() ? SeatState::kConnected : SeatState::kVacant);
    const bool is_blocked =
        !stop_request_ && SecondsBetween(wait_.start_time, executor_.Now()) >= 0.5;
    const std::vector<int> awaited_seats = is_blocked ? GetAwaitedSeats() : std::vector<int>();
    for (const int seat : awaited_seats) status.mutable_seats(seat)->set_awaited(true);
    const bool is_playing = phase_ != Phase::kAwaitingSeats && awaited_seats.empty();
    status.set_state(GetEnumName(is_playing ? MatchState::kPlaying : MatchState::kWaiting));
  }
  status.mutable_incidents()->Assign(incident_log_.recent_incidents().begin(),
                                     incident_log_.recent_incidents().end());
  return status;
}

absl::Status InvalidTokenError() {
  return absl::PermissionDeniedError(
      "the token is missing, invalid or for another seat; set HANNAN_TOKEN to this seat's token");
}

}  // namespace hannan
