#include "server/studies/check/entrant_checker.h"

#include "absl/cleanup/cleanup.h"
#include "common/limits.h"
#include "common/status.h"
#include "server/engine/base/enums.h"
#include "server/engine/base/secrets.h"
#include "server/service/host/service_host.h"
#include "server/service/loop/signals.h"
#include "server/studies/process/child_process.h"
#include "server/studies/tournament/entrant_connection.h"

namespace hannan {
namespace {

class EntrantChecker {
 public:
  EntrantChecker(const std::vector<CheckCase>& cases, double timeout_seconds, Path directory,
                 OnCasePassed on_pass)
      : cases_(cases),
        timeout_seconds_(timeout_seconds),
        directory_(std::move(directory)),
        on_pass_(std::move(on_pass)) {}

  absl::Status Run(const AgentProgram& program) {
    ServiceHost::Options host_options;
    host_options.match_manager.log = [this](const v1::LogEntry& entry) { OnEvent(entry); };
    host_options.match_manager.on_end = [this](const Session& session) { OnEnd(session); };
    host_options.server = {
        .listen = "127.0.0.1:0",
        .max_message_bytes = limits::kMaxMessageBytes,
        .admit = [this](const v1::Join& join, SeatLink& link) { return Admit(join, link); }};
    if (program.uses_http()) host_options.http = {.listen = "127.0.0.1:0"};
    host_options.http_leaves_on_error = true;
    HANNAN_ASSIGN_OR_RETURN(
        host_, ServiceHost::Start(std::move(host_options), AccessControl(GenerateToken())));
    connection_.emplace(
        "agent", host_->match_manager(),
        [this](v1::End& end) {
          end.set_more(end.outcome() == v1::End::OUTCOME_COMPLETE);
          if (end.outcome() == v1::End::OUTCOME_FORFEITED) Fail("it forfeited: " + end.reason());
        },
        transcript_bytes_);
    HANNAN_ASSIGN_OR_RETURN(
        const auto agent,
        ChildProcess::Start(BuildAgentCommand(program), {},
                            BuildAgentEnvironment(host_->address(), token_, host_->url())));
    phase_start_time_ = host_->executor().Now();
    host_->Run(
        [&] {
          if (status_.ok() && phase_ != Phase::kPlaying) PollAgent(agent->GetExitDescription());
          return status_;
        },
        [this] { return phase_ != Phase::kDone; });
    HANNAN_RETURN_IF_ERROR(CheckSignals());
    return status_;
  }

 private:
  enum class Phase : std::uint8_t { kJoining, kPlaying, kExiting, kDone };

  absl::StatusOr<Admission> Admit(const v1::Join& join, SeatLink& link) {
    if (AreTokensEqual(join.token(), token_)) return connection_->AttachStream(join, link);
    Fail("its Join does not carry the token in HANNAN_TOKEN");
    return InvalidTokenError();
  }

  // Called between matches. `exit_description` is set once the agent's process has exited.
  void PollAgent(const std::optional<std::string>& exit_description) {
    const bool timed_out =
        SecondsBetween(phase_start_time_, host_->executor().Now()) > timeout_seconds_;
    const std::string timeout_text = absl::StrCat(" within ", timeout_seconds_, " s");
    if (phase_ != Phase::kJoining) {
      if (exit_description == kSuccessfulExit) return EnterPhase(Phase::kDone);
      if (exit_description || timed_out) {
        Fail("it " + exit_description.value_or("did not exit" + timeout_text) +
             " after the last End");
      }
    } else if (connection_->waiting()) {
      status_.Update(StartNextCase());
    } else if (exit_description || timed_out) {
      Fail(absl::StrCat(exit_description ? "it " + *exit_description + " and sent no Join"
                                         : "no Join came" + timeout_text,
                        passed_count_ > 0 ? " after an End with `more`" : ""));
    }
  }

  absl::Status StartNextCase() {
    if (passed_count_ == cases_.size()) {
      connection_->EndIfWaiting(v1::End::OUTCOME_COMPLETE, "you have no more matches");
      EnterPhase(Phase::kExiting);
      return absl::OkStatus();
    }
    const CheckCase& check_case = cases_[passed_count_];
    const std::string name = absl::StrCat("check-", passed_count_);
    HANNAN_ASSIGN_OR_RETURN(const v1::CreateReply reply,
                            host_->match_manager().Open(name, check_case.plan, directory_ / name));
    EnterPhase(Phase::kPlaying);
    connection_->AssignSeat(name, reply.seat_tokens().at(check_case.seat));
    return absl::OkStatus();
  }

  void OnEvent(const v1::LogEntry& entry) {
    if (!entry.has_seat() || IsEnumName(entry.event(), IncidentKind::kJoined)) return;
    const bool missed = IsEnumName(entry.event(), IncidentKind::kSubstituted);
    Fail(absl::StrCat("round ", entry.round(), ": ", missed ? "missed the deadline" : entry.event(),
                      entry.detail().empty() ? "" : ": ", entry.detail()));
  }

  void OnEnd(const Session& session) {
    status_.Update(session.outcome());
    connection_->ReleaseSeat();
    if (!status_.ok()) return;
    on_pass_(cases_[passed_count_++], session.summary());
    EnterPhase(Phase::kJoining);
  }

  void EnterPhase(Phase phase) {
    phase_ = phase;
    phase_start_time_ = host_->executor().Now();
  }

  void Fail(const std::string& detail) {
    status_.Update(Invalid("the agent failed",
                           phase_ == Phase::kPlaying ? " in " + cases_[passed_count_].name : "",
                           ": ", detail));
  }

  const std::vector<CheckCase>& cases_;
  double timeout_seconds_;
  Path directory_;
  OnCasePassed on_pass_;
  std::string token_ = GenerateToken();
  std::size_t passed_count_ = 0;
  Phase phase_ = Phase::kJoining;
  TimePoint phase_start_time_;
  absl::Status status_;
  std::size_t transcript_bytes_ = 0;
  std::optional<EntrantConnection> connection_;
  std::unique_ptr<ServiceHost> host_;  // Declared last: it calls back until destroyed.
};

}  // namespace

absl::Status RunCheckCases(const std::vector<CheckCase>& cases, const AgentProgram& program,
                           double timeout_seconds, const OnCasePassed& on_pass) {
  std::error_code error;
  const Path directory =
      std::filesystem::temp_directory_path(error) / ("hannan-" + GenerateToken());
  if (error) return Invalid("TMPDIR: ", error.message());
  const absl::Cleanup remove_directory = [&] { std::filesystem::remove_all(directory, error); };
  return EntrantChecker(cases, timeout_seconds, directory, on_pass).Run(program);
}

}  // namespace hannan
