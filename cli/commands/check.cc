#include <set>

#include "absl/strings/str_format.h"
#include "cli/match_options.h"
#include "cli/print.h"
#include "cli/text_table.h"
#include "client/learners/learners.h"
#include "common/status.h"
#include "common/wire.h"
#include "server/service/loop/signals.h"
#include "server/studies/check/entrant_checker.h"
#include "server/studies/check/trial_runner.h"

namespace hannan {
namespace {

class CheckCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {
        "check",
        "Test that an agent, in any language, follows the protocol; then score its regret",
        {{"COMMAND", &program_.command, "After --, the command that starts the agent", true},
         {"--jsonl", &uses_jsonl_, "The agent reads and writes JSON lines"},
         {"--http", &uses_http_, "The agent plays over HTTP, at the address in HANNAN_URL"},
         {"--tournament", &tournament_, "Play this tournament file's games in place of the trials"},
         {"--spec", &spec_, "Play this spec in place of the trials"},
         {"--seat", &seats_,
          "With --tournament or --spec, a seat to play (default: all). May be repeated"},
         {"--timeout", &timeout_seconds_, "Seconds that the agent may take to join, act or exit"},
         {"--no-score", &no_score_, "Test the protocol only"}},
        {"hannan check -- python my_agent.py", "hannan check --jsonl -- Rscript agent.R",
         "hannan check --tournament class.yaml -- python my_agent.py",
         "hannan check --no-score -- ./agent --step 0.1"}};
  }

  absl::Status Run() override {
    if (uses_jsonl_ && uses_http_) return Invalid("give --jsonl or --http, not both");
    if (uses_jsonl_) program_.protocol = v1::PROTOCOL_JSONL;
    if (uses_http_) program_.protocol = v1::PROTOCOL_HTTP;
    if (!tournament_.empty() || !spec_.empty()) return PlayGames();
    if (!seats_.empty()) return Invalid("--seat needs --tournament or --spec");
    InstallSignalHandlers();
    int passed_count = 0;
    int skipped_count = 0;
    for (const Trial& trial : CreateConformanceTrials()) {
      HANNAN_ASSIGN_OR_RETURN(const std::optional<RegretScore> score, RunOrSkipTrial(trial));
      PrintLine("{}{}", score ? "ok       " : "skipped  ", trial.name);
      ++(score ? passed_count : skipped_count);
    }
    if (passed_count == 0) return Invalid("the agent declares every kind of seat unsupported");
    PrintLine("\nThe agent follows the protocol: {} trials passed, {} skipped.", passed_count,
              skipped_count);
    return no_score_ ? absl::OkStatus() : PrintScores();
  }

 private:
  absl::Status PlayGames() const {
    if (!tournament_.empty() && !spec_.empty()) {
      return Invalid("give --tournament or --spec, not both");
    }
    HANNAN_ASSIGN_OR_RETURN(
        std::vector<CheckCase> cases,
        spec_.empty()
            ? CreateTournamentCases(FindSpec(tournament_), GetBuiltInLearnerFactory())
            : CreateSpecCases(FindSpec(spec_), GetBuiltInLearnerFactory(), timeout_seconds_));
    for (const int seat : seats_) {
      if (!std::ranges::contains(cases, seat, &CheckCase::seat)) {
        return Invalid("--seat: no game has a seat ", seat, "; seats count from 0");
      }
    }
    std::erase_if(cases, [this](const CheckCase& check_case) {
      return !seats_.empty() && !std::ranges::contains(seats_, check_case.seat);
    });
    const auto print_result = [this](const CheckCase& check_case, const v1::Summary& summary) {
      const auto& metrics = summary.players(check_case.seat).metrics();
      Print("ok       {}", check_case.name);
      if (!no_score_ && metrics.contains("payoff")) {
        Print(": payoff {:.4g}", metrics.at("payoff").mean());
      }
      PrintLine("");
    };
    HANNAN_RETURN_IF_ERROR(RunCheckCases(cases, program_, timeout_seconds_, print_result));
    PrintLine("\nThe agent played every match without a fault.");
    return absl::OkStatus();
  }

  absl::Status PrintScores() {
    std::vector<std::vector<std::string>> rows = {
        {"seat and opponent", "regret", "growth", "default", "regret", "growth"}};
    for (const Trial& trial : CreateScoringTrials()) {
      HANNAN_ASSIGN_OR_RETURN(const std::optional<RegretScore> agent_score, RunOrSkipTrial(trial));
      if (!agent_score) continue;
      const RegretScore baseline_score =
          ComputeRegretScore(*MakeLearner({}, trial.seat).value(), trial);
      const auto format_regret = [](const RegretScore& score) {
        return absl::StrFormat("%.1f", score.final_regret);
      };
      const auto format_growth = [](const RegretScore& score) {
        return score.final_regret < 1 ? "-" : absl::StrFormat("%.2f", score.growth());
      };
      rows.push_back({trial.name, format_regret(*agent_score), format_growth(*agent_score),
                      GetLearnerName(GetLearnerOrDefault({}, trial.seat)),
                      format_regret(baseline_score), format_growth(baseline_score)});
    }
    if (rows.size() == 1) return absl::OkStatus();
    Print(
        "\nRegret after 2,000 rounds, beside the default learner's. Growth is the power of the "
        "horizon\nsince round 200: about 1 is linear, and about 0.5 is the best possible in the "
        "worst case.\n\n{}",
        FormatTable(rows, "  "));
    return absl::OkStatus();
  }

  // Returns nullopt if the agent does not support the seat, and an error if it violates a rule.
  absl::StatusOr<std::optional<RegretScore>> RunOrSkipTrial(const Trial& trial) {
    const Seat& seat = trial.seat;
    const std::tuple kind(seat.actions.kind, seat.actions.size, seat.feedback,
                          seat.replicas.count > 1, seat.max_delay.has_value(),
                          seat.context.empty());
    if (unsupported_kinds_.contains(kind)) return std::nullopt;
    HANNAN_ASSIGN_OR_RETURN(const TrialResult result, RunTrial(trial, program_, timeout_seconds_));
    const auto& [skipped, rule, detail] = result.verdict;
    if (skipped) unsupported_kinds_.insert(kind);
    if (rule.empty()) return skipped ? std::nullopt : std::optional(result.score);
    PrintLine("FAILED   {}", trial.name);
    return Invalid("the agent broke the rule `", rule, "`: ", detail);
  }

  AgentProgram program_;
  bool uses_jsonl_ = false;
  bool uses_http_ = false;
  std::string tournament_, spec_;
  std::vector<int> seats_;
  std::set<std::tuple<ActionSet::Kind, Index, FeedbackKind, bool, bool, bool>> unsupported_kinds_;
  double timeout_seconds_ = 10;
  bool no_score_ = false;
};

}  // namespace

std::unique_ptr<Command> NewCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace hannan
