#include "server/studies/run/local_match.h"

#include "server/engine/base/secrets.h"
#include "server/engine/formats/state_file.h"
#include "server/engine/plan/sizes.h"
#include "server/store/results/state_recovery.h"
#include "server/studies/process/agent_program.h"

namespace hannan {

absl::StatusOr<std::unique_ptr<LocalMatch>> LocalMatch::Start(PlanPtr plan,
                                                              const Options& options) {
  std::unique_ptr<LocalMatch> match(new LocalMatch(std::move(plan)));
  const std::string socket = "unix-abstract:hannan-" + GenerateToken();
  ServiceHost::Options host_options;
  host_options.match_manager.managed_agents = true;
  host_options.match_manager.log = options.log;
  host_options.match_manager.on_end = [&result = match->result_](const Session& session) {
    result = {session.summary(), session.outcome()};
  };
  host_options.server = {.listen = "127.0.0.1:0",
                         .local_socket = socket,
                         .max_message_bytes = GetMaxMessageBytes(*match->plan_)};
  const auto uses_http = [&](int i) { return match->plan_->seat(i).protocol == v1::PROTOCOL_HTTP; };
  if (options.serve_page || match->plan_->has_human_seats() ||
      std::ranges::any_of(match->plan_->remote_seats(), uses_http)) {
    host_options.http = {.listen = "127.0.0.1:0"};
  }
  HANNAN_ASSIGN_OR_RETURN(
      match->host_, ServiceHost::Start(std::move(host_options), AccessControl(GenerateToken())));
  HANNAN_RETURN_IF_ERROR(match->StartChildren(options, socket));
  HANNAN_ASSIGN_OR_RETURN(
      match->create_reply_,
      match->host_->match_manager().Open(options.name, match->plan_, options.output_directory));
  // A resumed match may have played every round, and lack only its result files.
  if (match->host_->match_manager().Find(options.name)->was_opened_finished) {
    for (auto& child : match->children_) child.reset();
    match->external_tokens_.clear();
    HANNAN_RETURN_IF_ERROR(RecoverStateFiles(*match->plan_, options.output_directory));
  }
  return match;
}

// Built-in agents and the bridge for JSON lines use the faster Unix socket. Other commands use TCP,
// which every gRPC client supports.
absl::Status LocalMatch::StartChildren(const Options& options, const std::string& socket) {
  const std::vector<std::string> tokens =
      host_->match_manager().access().GetSeatTokens(options.name, *plan_);
  const Path directory =
      options.working_directory.empty() ? plan_->source().directory : options.working_directory;
  const auto start_child = [&](int index, const std::string& name, const std::string& field,
                               const std::vector<std::string>& command,
                               const std::string& server_address) {
    if (command.empty()) {
      external_tokens_.emplace_back(name, tokens[index]);
      return absl::OkStatus();
    }
    auto child = ChildProcess::Start(
        command, directory, BuildAgentEnvironment(server_address, tokens[index], host_->url()));
    HANNAN_ASSIGN_OR_RETURN(children_[index], plan_->source().origins.AnnotateError(PrependField(
                                                  field + ".command", std::move(child))));
    return absl::OkStatus();
  };
  for (const int i : plan_->remote_seats()) {
    const std::vector<std::string> built_in_command = {
        "hannan", "agent", "--quiet", "--save-state",
        std::filesystem::absolute(options.output_directory / GetStateFileName(i))};
    const SeatPlan& seat = plan_->seat(i);
    if (seat.human) continue;
    const bool uses_socket = seat.built_in() || seat.protocol == v1::PROTOCOL_JSONL;
    HANNAN_RETURN_IF_ERROR(start_child(
        i, absl::StrCat(i), seat.path,
        seat.built_in() ? built_in_command : BuildAgentCommand({seat.command, seat.protocol}),
        uses_socket ? socket : host_->address()));
  }
  if (!plan_->has_mechanism()) return absl::OkStatus();
  const auto& command = plan_->spec().game().mechanism().command();
  return start_child(plan_->seat_count(), "mechanism", "game.mechanism",
                     {command.begin(), command.end()}, host_->address());
}

absl::Status LocalMatch::CheckChildrenAlive(const v1::MatchStatus& status) const {
  const bool substitutes = DeadlinePolicy(plan_->spec(), true).substitutes();
  for (int index = substitutes ? plan_->seat_count() : 0; index < status.seats_size(); ++index) {
    // An HTTP agent has no stream whose end would vacate its seat.
    const bool may_have_exited =
        IsEnumName(status.seats(index).state(), SeatState::kVacant) ||
        (index < plan_->seat_count() && plan_->seat(index).protocol == v1::PROTOCOL_HTTP);
    if (!children_[index] || !may_have_exited) continue;
    if (const auto exit_description = children_[index]->GetExitDescription()) {
      return absl::AbortedError(absl::StrCat(index == plan_->seat_count()
                                                 ? "the mechanism"
                                                 : absl::StrCat("the agent of seat ", index),
                                             " ", *exit_description));
    }
  }
  return absl::OkStatus();
}

MatchResult LocalMatch::Play(const std::function<void(const v1::MatchStatus&)>& on_progress) {
  host_->Run(
      [&] {
        const v1::MatchStatus status = GetStatus();
        on_progress(status);
        return CheckChildrenAlive(status);
      },
      [] { return false; });
  // Wait only for agents that played every round, which may still be saving their results.
  for (int seat = 0; seat < result_.summary.players_size(); ++seat) {
    const v1::PlayerSummary& player = result_.summary.players(seat);
    if (CountIncidents(player, IncidentKind::kSubstituted) > 0 ||
        CountIncidents(player, IncidentKind::kForfeited) > 0) {
      children_[seat].reset();
    }
  }
  WaitForChildren(children_, IsComplete(result_.summary) ? 60 : 1);
  return result_;
}

}  // namespace hannan
