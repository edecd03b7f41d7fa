#include "library/stepper.h"

#include <cmath>
#include <limits>

#include "common/text.h"
#include "server/engine/base/resource_limits.h"
#include "server/engine/match/mechanism_wire.h"
#include "server/engine/match/transcript.h"

namespace hannan {

absl::StatusOr<std::unique_ptr<Stepper>> Stepper::Start(PlanPtr plan, v1::LibraryOptions options,
                                                        std::shared_ptr<PlayerArrays> arrays) {
  std::unique_ptr<Stepper> stepper(new Stepper(std::move(plan), std::move(options)));
  stepper->arrays_ = std::move(arrays);
  if (!stepper->options_.describe_only()) HANNAN_RETURN_IF_ERROR(stepper->Initialize());
  return stepper;
}

absl::StatusOr<std::unique_ptr<Stepper>> Stepper::CloneWithSeed(std::uint64_t seed) const {
  v1::LibraryOptions options = options_;
  options.clear_out();
  return Start(plan_->WithSeed(seed), std::move(options), arrays_);
}

absl::Status Stepper::Initialize() {
  const Path output_directory = options_.out();
  Sinks sinks = {this};
  if (!is_simulated_ && !output_directory.empty()) {
    HANNAN_RETURN_IF_ERROR(CheckDirectoryEmpty(output_directory));
    HANNAN_ASSIGN_OR_RETURN(stored_match_,
                            StoredMatch::Open(plan_, output_directory, absl::OkStatus, sinks));
    match_ = &stored_match_->match();
  } else {
    if (!output_directory.empty()) {
      HANNAN_ASSIGN_OR_RETURN(result_writer_, ResultWriter::Create(*plan_, output_directory));
      sinks.push_back(result_writer_.get());
    }
    Match::Options match_options{
        {.simulated = is_simulated_, .theorems = !output_directory.empty()}};
    if (is_simulated_) {
      match_options.threads = options_.threads() > 0 ? options_.threads() : GetAvailableCoreCount();
    }
    HANNAN_ASSIGN_OR_RETURN(in_memory_match_, Match::Start(*plan_, match_options, sinks));
    match_ = in_memory_match_.get();
  }
  if (is_simulated_) return absl::OkStatus();

  if (!arrays_) arrays_ = std::make_shared<PlayerArrays>(*plan_);
  for (const int seat : plan_->remote_seats()) {
    reveals_actions_ |=
        plan_->seat(seat).feedback.reveal_actions() && !plan_->game().matched_game();
    const std::string& name =
        options_.seats().contains(seat) ? options_.seats().at(seat) : options_.every_seat();
    v1::Incident joined;
    joined.set_kind(GetEnumName(IncidentKind::kJoined));
    joined.set_seat(seat);
    joined.set_round(1);
    joined.set_detail(name.empty() ? "unnamed" : SanitizeText(name, 100));
    HANNAN_RETURN_IF_ERROR(match_->RecordIncident(joined));
  }
  return absl::OkStatus();
}

absl::Status Stepper::CheckUsable() const {
  if (match_ == nullptr) {
    return Invalid("the match was opened with `describe_only`, so it cannot be played");
  }
  return has_failed_ ? Invalid("the match has failed, and can only be closed") : absl::OkStatus();
}

absl::StatusOr<int> Stepper::Step() {
  HANNAN_RETURN_IF_ERROR(CheckUsable());
  if (request_ == HANNAN_DONE) {
    if (IsComplete(match_->recording().summary())) return HANNAN_DONE;
    return Invalid("the match has stopped: ", match_->recording().summary().reason());
  }
  absl::StatusOr<int> request;
  if (request_ == HANNAN_BUSY) {
    request = is_simulated_ ? RunTimeSlice() : RequestInput();
  } else {
    HANNAN_RETURN_IF_ERROR((request_ & HANNAN_ACTIONS) != 0 ? ReadActions() : ReadOutcomes());
    request = AdvanceDriver();
  }
  request_ = request.value_or(HANNAN_DONE);
  return request;
}

absl::StatusOr<int> Stepper::RunTimeSlice() {
  const double deadline_seconds = match_->elapsed_seconds() + 0.05;
  bool paused = false;
  const absl::Status status = match_->RunToEnd([&](int /*played*/) {
    paused = match_->elapsed_seconds() > deadline_seconds;
    return paused ? absl::CancelledError() : absl::OkStatus();
  });
  return paused ? HANNAN_BUSY : Finish(status);
}

absl::StatusOr<int> Stepper::AdvanceDriver() {
  const int rounds_played = match_->rounds_played();
  if (const absl::Status status = match_->Advance(); !status.ok()) return Finish(status);
  if (match_->rounds_played() > rounds_played) WriteFeedback();
  return RequestInput();
}

absl::StatusOr<int> Stepper::RequestInput() {
  const RoundDriver& driver = match_->driver();
  const int round = driver.rounds_played() + 1;
  const bool has_contexts = plan_->game().has_contexts();
  if (driver.finished()) return Finish(absl::OkStatus());
  if (driver.awaited() == Awaited::kFirstContexts) return HANNAN_CONTEXTS;
  if (driver.awaited() == Awaited::kActions) {
    if (has_contexts) WriteContexts();
    if (plan_->remote_seats().empty()) return AdvanceDriver();
    return HANNAN_ACTIONS | (plan_->reports(round) ? HANNAN_REPORTS : 0);
  }
  WriteActions(driver.next_inputs());
  const bool is_recorded =
      round == match_->recording().next_recorded_round() || driver.MayEndEarly();
  return HANNAN_PAYOFFS | (has_contexts ? HANNAN_CONTEXTS : 0) |
         (is_recorded ? HANNAN_RECORDED : 0);
}

void Stepper::WriteFeedback() {
  const RoundDriver& driver = match_->driver();
  for (const int seat : plan_->remote_seats()) {
    const Feedback& feedback = driver.feedback(seat);
    std::ranges::copy(feedback.values.cells(), arrays_->reals(HANNAN_FEEDBACK, seat).begin());
    if (plan_->HasActionErrors(seat)) {
      std::ranges::copy(driver.round().actions[seat].indices.cells(),
                        arrays_->integers(HANNAN_ACTION, seat).begin());
    }
    if (feedback.profile != nullptr && plan_->game().matched_game() != nullptr) {
      auto out = arrays_->integers(HANNAN_PROFILE, seat).begin();
      for (const Actions& actions : *feedback.profile) {
        out = std::ranges::copy(actions.indices.cells(), out).out;
      }
    }
    if (feedback.source_rounds == nullptr) continue;
    std::ranges::copy(feedback.source_rounds->cells(),
                      arrays_->integers(HANNAN_SOURCE_ROUNDS, seat).begin());
  }
  if (reveals_actions_) WriteActions(driver.round());
}

absl::StatusOr<int> Stepper::Finish(const absl::Status& stop_reason) {
  request_ = HANNAN_DONE;
  const absl::Status outcome = match_->Finish(stop_reason, match_->elapsed_seconds());
  match_->ReleaseDrivers();
  HANNAN_RETURN_IF_ERROR(outcome);
  return HANNAN_DONE;
}

absl::Status Stepper::Transcribe(const v1::TranscriptEntry& entry) {
  HANNAN_RETURN_IF_ERROR(CheckUsable());
  if (request_ == HANNAN_DONE) return Invalid("the match is over, so its transcripts are closed");
  const int seat = entry.player();
  if (is_simulated_ || !std::ranges::binary_search(plan_->remote_seats(), seat)) {
    return Invalid("the transcript entry has player ", seat, ", which the caller does not play");
  }
  HANNAN_RETURN_IF_ERROR(CheckTranscriptEntry(
      entry, match_->rounds_played() + 1, ActionShape(match_->driver().next_actions(seat)),
      match_->recording().summary().players(seat).transcript()));
  transcript_entries_.push_back(entry);
  absl::Status status;
  if (entry.fallback()) status = match_->RecordIncident(MakeFallbackIncident(entry));
  status.Update(match_->RecordTranscriptEntry(entry));
  return status.ok() ? status : Finish(status).status();
}

absl::Status Stepper::Stop(const absl::Status& reason) {
  HANNAN_RETURN_IF_ERROR(CheckUsable());
  if (request_ != HANNAN_DONE) Finish(reason).IgnoreError();  // It returns the reason.
  return absl::OkStatus();
}

absl::Status Stepper::ReadActions() {
  for (const int seat : plan_->remote_seats()) {
    Actions& actions = match_->driver().next_actions(seat);
    std::ranges::transform(
        arrays_->integers(HANNAN_ACTION, seat), actions.indices.data(), [](std::int64_t index) {
          using Int32Limits = std::numeric_limits<std::int32_t>;
          return static_cast<std::int32_t>(
              std::clamp<std::int64_t>(index, Int32Limits::min(), Int32Limits::max()));
        });
    std::ranges::copy(arrays_->reals(HANNAN_ACTION, seat), actions.points.data());
    const ActionSet& set = plan_->game().role(seat).actions;
    const std::span<const double> report = arrays_->reals(HANNAN_REPORT, seat);
    actions.reported = (request_ & HANNAN_REPORTS) != 0 && !std::isnan(report[0]);
    if (actions.reported) {
      actions.AllocateReport(set);
      std::ranges::copy(report, actions.report.data());
    }
    if (const absl::Status status = CheckFeasible(set, actions); !status.ok()) {
      return Invalid("seat ", seat, ", round ", match_->rounds_played() + 1, ", ",
                     status.message());
    }
  }
  for (const int seat : plan_->remote_seats()) {
    if ((request_ & HANNAN_REPORTS) != 0) {
      std::ranges::fill(arrays_->reals(HANNAN_REPORT, seat), NAN);
    }
  }
  return absl::OkStatus();
}

absl::Status Stepper::ReadOutcomes() {
  RoundOutputs& round = match_->driver().mechanism_outputs();
  for (int i = 0; i < plan_->seat_count(); ++i) {
    if (!round.next_contexts.empty()) {
      std::ranges::copy(arrays_->reals(HANNAN_NEXT_CONTEXT, i),
                        round.next_contexts[i].values.data());
    }
    Outcome& outcome = round.outcomes[i];
    std::ranges::copy(arrays_->reals(HANNAN_PAYOFF, i), outcome.payoff.data());
    std::ranges::copy(arrays_->reals(HANNAN_VECTOR, i), outcome.vector.data());
    for (const auto& [name, values] :
         {std::pair(HANNAN_GAIN, &outcome.gain), {HANNAN_REGRET, &outcome.regret}}) {
      if ((request_ & HANNAN_RECORDED) != 0) {
        std::ranges::copy(arrays_->reals(name, i), values->data());
      } else if (values->size() > 0 && !std::isnan((*values)[0])) {
        values->Fill(NAN);
      }
    }
  }
  if (const absl::Status status = ValidateMechanismOutputs(match_->driver()); !status.ok()) {
    return Invalid("round ", match_->rounds_played() + 1, ", ", status.message());
  }
  for (int i = 0; (request_ & HANNAN_RECORDED) != 0 && i < plan_->seat_count(); ++i) {
    for (const int name : {HANNAN_GAIN, HANNAN_REGRET}) {
      std::ranges::fill(arrays_->reals(name, i), NAN);
    }
  }
  return absl::OkStatus();
}

void Stepper::WriteContexts() {
  for (int i = 0; i < plan_->seat_count(); ++i) {
    const std::span<double> values = arrays_->reals(HANNAN_CONTEXT, i);
    if (values.empty()) continue;
    const Context& context = *match_->driver().next_context(i);
    std::ranges::copy(context.values.cells(), values.begin());
    std::ranges::copy(context.indices.cells(), arrays_->integers(HANNAN_CONTEXT_LEVEL, i).begin());
  }
}

void Stepper::WriteActions(const RoundInputs& round) {
  for (int i = 0; i < plan_->seat_count(); ++i) {
    std::ranges::copy(round.actions[i].indices.cells(),
                      arrays_->integers(HANNAN_ACTION, i).begin());
    std::ranges::copy(round.actions[i].points.cells(), arrays_->reals(HANNAN_ACTION, i).begin());
  }
}

}  // namespace hannan
