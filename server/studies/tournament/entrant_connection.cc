#include "server/studies/tournament/entrant_connection.h"

namespace hannan {
namespace {

// Each match has its own limit, but one entrant must not fill the disk over many matches.
constexpr std::size_t kMaxEntrantTranscriptBytes = 128 << 20;
constexpr std::size_t kTranscriptEntryOverheadBytes = 150;

}  // namespace

Admission EntrantConnection::AttachStream(const v1::Join& join, SeatLink& link) {
  SendEnd(v1::End::OUTCOME_REJECTED, "replaced by another connection with this token", 0, link_);
  OnDisconnect(0);
  link_ = &link;
  join_ = join;
  TryJoinMatch();
  return {this, 0};
}

void EntrantConnection::AssignSeat(const std::string& match_name, const std::string& seat_token) {
  match_name_ = match_name;
  seat_token_ = seat_token;
  TryJoinMatch();
}

void EntrantConnection::TryJoinMatch() {
  if (!waiting() || seat_token_.empty()) return;
  v1::Join join;
  join.set_token(seat_token_);
  join.set_name(name_);
  join.set_reads_context(join_.reads_context());
  join.set_reads_transcript(join_.reads_transcript());
  // Join.observed may refer to an earlier match.
  if (join_.has_observed()) join.set_observed(join_.match() == match_name_ ? join_.observed() : 0);
  // Admit refuses a seat that has forfeited. The stream then waits for its next match.
  const auto admission = match_manager_.Admit(join, *this);
  if (admission.ok() && connected()) admission_ = *admission;
  if (!absl::IsUnimplemented(admission.status())) return;
  ReleaseSeat();  // The agent does not support this game.
  SeatLink* link = this;
  SendEnd(v1::End::OUTCOME_FORFEITED, std::string(admission.status().message()), 0, link);
}

void EntrantConnection::EndIfWaiting(v1::End::Outcome outcome, const std::string& reason) {
  if (waiting()) SendEnd(outcome, reason, 0, link_);
}

void EntrantConnection::Send(const v1::ServerMessage& message) {
  if (!message.has_end()) return link_->Send(message);
  v1::ServerMessage amended = message;
  amend_end_(*amended.mutable_end());
  link_->Send(amended);
}

void EntrantConnection::Close(const absl::Status& status) {
  admission_.reset();
  std::exchange(link_, nullptr)->Close(status);
}

void EntrantConnection::OnMessage(int /*seat*/, const v1::AgentMessage& message) {
  for (const v1::TranscriptEntry& entry : message.transcript()) {
    transcript_bytes_ += kTranscriptEntryOverheadBytes + entry.ByteSizeLong();
  }
  if (!message.transcript().empty() && transcript_bytes_ > kMaxEntrantTranscriptBytes) {
    SendEnd(v1::End::OUTCOME_REJECTED,
            "the entrant's transcripts exceed the limit of 128 MiB for a tournament; send no more",
            0, link_);
    return OnDisconnect(0);
  }
  if (admission_) return admission_->listener->OnMessage(admission_->seat, message);
  EndIfWaiting(v1::End::OUTCOME_REJECTED, "received a message after Join, before Seat was sent");
}

void EntrantConnection::OnDrained(int /*seat*/) {
  if (admission_) admission_->listener->OnDrained(admission_->seat);
}

void EntrantConnection::OnDisconnect(int /*seat*/) {
  link_ = nullptr;
  if (const auto admission = std::exchange(admission_, std::nullopt)) {
    admission->listener->OnDisconnect(admission->seat);
  }
}

}  // namespace hannan
