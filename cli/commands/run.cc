#include <iostream>

#include "absl/strings/str_join.h"
#include "cli/match_options.h"
#include "cli/print.h"
#include "cli/server_output.h"
#include "server/studies/run/local_match.h"

namespace hannan {
namespace {

// Prints the server's address and the tokens of the external seats as one line of JSON.
void PrintExternalSeatTokens(const LocalMatch& match) {
  if (match.external_tokens().empty()) return;
  PrintLine(R"({{"server": "{}", "tokens": {{"{}"}}}})", match.host().address(),
            absl::StrJoin(match.external_tokens(), R"(", ")", absl::PairFormatter(R"(": ")")));
}

class RunCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {
        "run",
        "Play a match over gRPC: a server, and one process for each seat. It resumes an unfinished "
        "--out",
        match_options_.GetOptions(
            {{"--external", &seat_overrides_.external,
              "A seat whose agent you start; its address and token are printed as "
              "JSON. May be repeated"},
             {"--start-in", &working_directory_,
              "The working directory of the players' commands (default: the spec's)"},
             {"--page", &serve_page_,
              "Serve the live page, and keep serving it after the match until Ctrl-C"},
             {"--hosted", &seat_overrides_.host_learners,
              "Play built-in learners inside the server"}}),
        {"hannan run examples/prisoners_dilemma.yaml",
         "hannan run examples/cournot.yaml --out results/long --set rounds=100000"}};
  }

  absl::Status Run() override {
    HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, match_options_.LoadResumablePlan(seat_overrides_));
    ProgressBar bar(plan->rounds(), "round");
    const auto log = [&](const v1::LogEntry& entry) {
      if (IsEnumName(entry.event(), MatchEvent::kWaiting) && !bar.visible()) {
        std::cerr << "Round " << entry.round() << " is waiting " << entry.detail() << '\n';
      }
    };
    HANNAN_ASSIGN_OR_RETURN(
        const auto match,
        LocalMatch::Start(plan, {match_options_.GetMatchName(), match_options_.GetOutputDirectory(),
                                 working_directory_, serve_page_, log}));
    PrintExternalSeatTokens(*match);
    PrintHumanSeatUrls(match->host(), *plan, match->create_reply());
    if (serve_page_) PrintLine("Live page: {}", match->host().GetViewerUrl());
    match_options_.PrintStartInfo(match->create_reply(), match->GetStatus());
    const MatchResult match_result =
        match->Play([&](const v1::MatchStatus& status) { ShowProgress(status, bar); });
    bar.Clear();
    HANNAN_RETURN_IF_ERROR(match_options_.PrintResults(match_result, plan->journalled()));
    if (serve_page_) ServePageUntilSignal(match->host());
    return absl::OkStatus();
  }

 private:
  MatchOptions match_options_;
  SeatOverrides seat_overrides_;
  std::string working_directory_;
  bool serve_page_ = false;
};

}  // namespace

std::unique_ptr<Command> NewRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace hannan
