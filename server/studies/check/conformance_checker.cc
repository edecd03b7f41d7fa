#include "server/studies/check/conformance_checker.h"

#include "common/status.h"
#include "common/text.h"
#include "server/engine/base/secrets.h"
#include "server/engine/plan/seats.h"
#include "server/service/session/round_messages.h"

namespace hannan {

ConformanceChecker::ConformanceChecker(const Trial& trial, std::string token,
                                       double timeout_seconds, const Executor& clock)
    : trial_(trial), clock_(clock), token_(std::move(token)), timeout_seconds_(timeout_seconds) {}

absl::StatusOr<Admission> ConformanceChecker::Join(const v1::Join& join, SeatLink& link) {
  if (!AreTokensEqual(join.token(), token_)) {
    Fail("token", "its Join does not carry the token in HANNAN_TOKEN");
  }
  if (verdict_ || has_sent_end() || link_ != nullptr) {
    return absl::PermissionDeniedError("this trial has no seat for you");
  }
  if (!trial_.seat.context.empty() && !join.reads_context()) {
    verdict_ = {.skipped = true};
    return ContextNotReadError(0, trial_.seat.context);
  }
  link_ = &link;
  last_message_time_ = clock_.Now();
  if (completed_match_count_ > 0 && completed_match_count_ == trial_.match_count) {
    EndStream(v1::End::OUTCOME_COMPLETE, "you have no more matches");
    return Admission{this, 0};
  }
  v1::ServerMessage message;
  ToWire(trial_.seat, *message.mutable_seat());
  message.mutable_seat()->set_match(absl::StrCat("check-", completed_match_count_));
  message.mutable_seat()->set_next_round(1);
  for (const int round : {1, 2}) message.mutable_seat()->add_report_rounds(round);
  WriteNextContext(*driver_, 0, message);
  link.Send(message);
  return Admission{this, 0};
}

void ConformanceChecker::OnMessage(int /*seat*/, const v1::AgentMessage& message) {
  last_message_time_ = clock_.Now();
  if (HasOnlyTranscript(message)) return;
  if (message.has_action()) return HandleAction(message.action());
  if (!message.has_leave()) {
    return Fail("order", "it sent something other than an Action after Seat");
  }
  unsupported_ =
      message.leave().unsupported() && driver_->rounds_played() == 0 && completed_match_count_ == 0;
  if (unsupported_) return EndStream(v1::End::OUTCOME_STOPPED, "you left");
  Fail("stays", "it left: " + SanitizeText(message.leave().reason(), 1000));
}

void ConformanceChecker::HandleAction(const v1::Action& action) {
  const int round = driver_->rounds_played() + 1;
  const auto fail = [&](const char* rule, const absl::Status& status) {
    Fail(rule, absl::StrCat("round ", round, ": ", status.message()));
  };
  if (action.round() != round) {
    return fail("order",
                Invalid("got an action for round ", action.round(), ", expected round ", round));
  }
  Actions& actions = driver_->next_actions(0);
  v1::Action without_report = action;
  without_report.clear_report();
  if (const absl::Status status = FromWire(without_report, trial_.seat.actions, actions);
      !status.ok()) {
    const bool has_valid_shape = without_report.indices_size() == actions.indices.size() &&
                                 without_report.points_size() == actions.points.size();
    return fail(has_valid_shape ? "feasible" : "shape", status);
  }
  if (const absl::Status status = FromWire(action, trial_.seat.actions, actions); !status.ok()) {
    return fail("report", status);
  }
  v1::ServerMessage message;
  if (trial_.sends_unknown_message) {
    v1::ServerMessage::GetReflection()->MutableUnknownFields(&message)->AddLengthDelimited(1000,
                                                                                           "");
    link_->Send(message);
    message.Clear();
  }
  driver_->Advance().IgnoreError();  // It has no observer that could fail.
  WriteFeedback(*driver_, 0, /*is_substituted=*/false, *message.mutable_feedback());
  const bool is_last_round = round == trial_.seat.rounds || round == trial_.last_round;
  message.mutable_feedback()->set_last(is_last_round);
  WriteNextContext(*driver_, 0, message);
  link_->Send(message);
  score_.Update(*driver_);
  if (is_last_round && trial_.match_count > 0) return RequestNextMatch();
  if (is_last_round) EndStream(v1::End::OUTCOME_COMPLETE, "");
  if (round == trial_.stop_after_round) {
    EndStream(v1::End::OUTCOME_STOPPED, "hannan check ends this match early on purpose");
  }
}

void ConformanceChecker::OnDisconnect(int /*seat*/) {
  link_ = nullptr;
  Fail("stays",
       absl::StrCat("its stream ended in round ", driver_->rounds_played() + 1, ", before End"));
}

void ConformanceChecker::Tick(const std::optional<std::string>& exit_description) {
  if (verdict_) return;
  const bool timed_out = SecondsBetween(last_message_time_, clock_.Now()) > timeout_seconds_;
  const std::string timeout_text = absl::StrCat(timeout_seconds_, " s");
  if (has_sent_end()) {
    if (!exit_description && timed_out) {
      return Fail("exits", "it is still running " + timeout_text + " after End");
    }
    if (!exit_description) return;
    if (end_outcome_ == v1::End::OUTCOME_COMPLETE && *exit_description != "exited with status 0") {
      return Fail("exits", "it " + *exit_description + " after a complete match");
    }
    verdict_ = {.skipped = unsupported_};
  } else if (link_ != nullptr) {
    if (timed_out) {
      Fail("acts", absl::StrCat("no action for round ", driver_->rounds_played() + 1,
                                " came within ", timeout_text));
    }
  } else if (completed_match_count_ > 0 && (exit_description || timed_out)) {
    Fail("returns",
         (exit_description ? "it " + *exit_description : "no Join came within " + timeout_text) +
             " after an End with `more`, which asks it to join its next match");
  } else if (exit_description || timed_out) {
    Fail("joins", exit_description
                      ? "it " + *exit_description + " before it sent a Join to HANNAN_SERVER"
                      : "no Join reached HANNAN_SERVER within " + timeout_text);
  }
}

void ConformanceChecker::EndStream(v1::End::Outcome outcome, const std::string& reason) {
  end_outcome_ = outcome;
  SendEnd(outcome, reason, driver_->rounds_played(), link_);
}

void ConformanceChecker::RequestNextMatch() {
  SendEnd(v1::End::OUTCOME_COMPLETE, "", driver_->rounds_played(), link_, /*more=*/true);
  driver_ = std::make_unique<RoundDriver>(*plan_);
  ++completed_match_count_;
}

void ConformanceChecker::Fail(const char* rule, const std::string& detail) {
  if (!verdict_) verdict_ = {.rule = rule, .detail = detail};
  EndStream(v1::End::OUTCOME_REJECTED, detail);
}

}  // namespace hannan
