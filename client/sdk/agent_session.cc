#include "client/sdk/agent_session.h"

#include "common/status.h"
#include "common/wire.h"

namespace hannan {

v1::AgentMessage AgentSession::MakeJoinMessage() const {
  v1::AgentMessage message;
  *message.mutable_join() = join_;
  message.mutable_join()->set_observed(last_observed_round_);
  return message;
}

absl::StatusOr<const v1::AgentMessage*> AgentSession::HandleMessage(
    const v1::ServerMessage& message) {
  if (message.has_seat()) HANNAN_RETURN_IF_ERROR(HandleSeat(message.seat()));
  if (!has_seat()) return nullptr;
  if (message.has_recap() || message.has_resume()) is_recalling_ = false;
  if (is_recalling_) {
    for (const v1::TranscriptEntry& entry : message.transcript()) transcriber()->Recall(entry);
  }
  if (message.has_context()) {
    HANNAN_RETURN_IF_ERROR(FromWire(message.context(), seat_.context, *context_));
    HANNAN_RETURN_IF_ERROR(
        FromWire(message.has_recap() ? message.recap().next_context() : message.context(),
                 seat_.context, *next_context_));
  }
  if (message.has_seat()) {
    return message.seat().catching_up() ? nullptr : PrepareAction(message.seat().next_round());
  }
  if (message.has_feedback()) {
    const v1::Feedback& feedback = message.feedback();
    HANNAN_RETURN_IF_ERROR(HandleFeedback(feedback, feedback.has_substitute() && !feedback.slipped()
                                                        ? &feedback.substitute()
                                                        : nullptr));
    return feedback.last() ? nullptr : PrepareAction(feedback.round() + 1);
  }
  if (message.has_recap()) {
    HANNAN_RETURN_IF_ERROR(HandleFeedback(message.recap().feedback(), &message.recap().action()));
  }
  return message.has_resume() ? PrepareAction(message.resume().round()) : nullptr;
}

void AgentSession::Reset() {
  join_ = initial_join_;
  player_.reset();
  last_observed_round_ = 0;
}

absl::Status AgentSession::HandleSeat(const v1::Seat& seat) {
  if (has_seat() && !is_recalling_ && seat.match() == join_.match() &&
      seat.next_round() == last_observed_round_ + 1) {
    if (seat.transcript_length() >= transcript_length_) reply_.clear_transcript();
    transcript_length_ = seat.transcript_length() + reply_.transcript_size();
    is_transcript_sent_ = false;
    return absl::OkStatus();
  }
  HANNAN_ASSIGN_OR_RETURN(seat_, FromWire(seat));
  HANNAN_ASSIGN_OR_RETURN(player_, make_player_(seat_, seat.learner()));
  join_.set_match(seat.match());
  join_.set_seat(seat.player());
  join_.set_key(seat.key());
  report_rounds_.assign(seat.report_rounds().begin(), seat.report_rounds().end());
  last_acted_round_ = last_observed_round_ = 0;
  actions_.emplace(seat_.actions, seat_.replicas.count);
  executed_actions_ = actions_;
  context_.emplace(seat_.context, seat_.replicas.count);
  next_context_ = context_;
  reader_.emplace(seat_);
  reply_.clear_transcript();
  transcript_length_ = seat.transcript_length();
  is_recalling_ = seat.catching_up() && transcriber() != nullptr;
  return absl::OkStatus();
}

// Returns the action message for `round`, or nullptr after the last round. It calls Player::Act
// once per round, even if the message is sent again.
const v1::AgentMessage* AgentSession::PrepareAction(int round) {
  if (round > seat_.rounds) return nullptr;
  if (std::exchange(last_acted_round_, round) != round) {
    if (!seat_.context.empty()) player_->See(*context_);
    ActAndReport(*player_, seat_.actions, round, std::ranges::binary_search(report_rounds_, round),
                 *actions_);
    ToWire(round, *actions_, *reply_.mutable_action());
    if (is_transcript_sent_) reply_.clear_transcript();
    if (TranscribingPlayer* player = transcriber()) {
      for (v1::TranscriptEntry& entry : player->TakeTranscript()) {
        *reply_.add_transcript() = std::move(entry);
        ++transcript_length_;
      }
    }
  }
  is_transcript_sent_ = true;
  return &reply_;
}

// Takes the player through `round`, unless it has already acted in it.
void AgentSession::CatchUp(int round) {
  if (std::exchange(last_acted_round_, round) == round) return;
  if (!seat_.context.empty()) player_->See(*context_);
  player_->CatchUp(round, *actions_);
  if (TranscribingPlayer* player = transcriber()) {
    player->TakeTranscript();  // It is stored already.
  }
}

absl::Status AgentSession::HandleFeedback(const v1::Feedback& feedback,
                                          const v1::Action* executed) {
  CatchUp(feedback.round());
  bool is_own_action = true;
  if (executed != nullptr) {
    HANNAN_RETURN_IF_ERROR(FromWire(*executed, seat_.actions, *executed_actions_));
    is_own_action =
        std::ranges::equal(executed_actions_->indices.cells(), actions_->indices.cells()) &&
        std::ranges::equal(executed_actions_->points.cells(), actions_->points.cells());
  }
  HANNAN_ASSIGN_OR_RETURN(Feedback decoded, reader_->Read(feedback, is_own_action));
  if (!seat_.context.empty() && decoded.round < seat_.rounds) {
    decoded.next_context = &*next_context_;
  }
  player_->Observe(is_own_action ? *actions_ : *executed_actions_, decoded);
  last_observed_round_ = feedback.round();
  return absl::OkStatus();
}

}  // namespace hannan
