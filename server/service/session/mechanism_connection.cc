#include "server/service/session/mechanism_connection.h"

#include "common/text.h"
#include "server/engine/match/mechanism_wire.h"

namespace hannan {

void MechanismConnection::Connect(SeatLink& link, bool needs_first_contexts,
                                  std::unique_ptr<MechanismRecap> recap) {
  link_ = &link;
  recap_ = std::move(recap);
  v1::ServerMessage message;
  *message.mutable_setup() = MakeWireSetup(plan_);
  message.mutable_setup()->set_opens(needs_first_contexts);
  link.Send(message);
}

void MechanismConnection::RequestPayoffs(RoundDriver& driver) {
  pending_driver_ = &driver;
  SendQuery();
}

void MechanismConnection::SendQuery() {
  if (recap_ && recap_->is_finished()) recap_.reset();
  v1::Query& query = *query_.mutable_query();
  recap_ ? recap_->WriteNextQuery(query) : WriteQuery(*pending_driver_, query);
  link_->Send(query_);
}

void MechanismConnection::OnMessage(int /*seat*/, const v1::AgentMessage& message) {
  if (!is_listening_) return;
  if (message.has_leave()) {
    EndStream(v1::End::OUTCOME_STOPPED, "you left");
    return callbacks_.on_connection_lost(IncidentKind::kLeft,
                                         SanitizeText(message.leave().reason(), 1000));
  }
  if (const absl::Status status = AcceptPayoffs(message); !status.ok()) {
    const std::string reason =
        absl::StrCat("round ", query_.query().recap() ? query_.query().round() : rounds_played_ + 1,
                     ": ", status.message());
    EndStream(v1::End::OUTCOME_REJECTED, reason);
    return callbacks_.on_connection_lost(IncidentKind::kRejected, reason);
  }
  if (recap_) {
    callbacks_.on_recap_payoffs();
    return SendQuery();
  }
  rounds_played_ = query_.query().round();
  callbacks_.on_payoffs();
}

absl::Status MechanismConnection::AcceptPayoffs(const v1::AgentMessage& message) {
  if (!message.has_payoffs() || pending_driver_ == nullptr) {
    return Invalid("expected one Payoffs for each Query");
  }
  if (message.payoffs().round() != query_.query().round()) {
    return Invalid("got payoffs for round ", message.payoffs().round(), ", expected round ",
                   query_.query().round());
  }
  if (recap_) return recap_->AcceptPayoffs(message.payoffs());
  return ReadPayoffs(message.payoffs(), *std::exchange(pending_driver_, nullptr));
}

void MechanismConnection::OnDisconnect(int /*seat*/) {
  link_ = nullptr;
  callbacks_.on_connection_lost(IncidentKind::kDisconnected, "");
}

}  // namespace hannan
