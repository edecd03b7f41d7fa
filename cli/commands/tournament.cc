#include "server/studies/tournament/tournament.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/match_options.h"
#include "cli/print.h"
#include "cli/server_options.h"
#include "cli/text_table.h"
#include "common/text.h"

namespace hannan {
namespace {

// Formats the rank, with its confidence interval if that spans several ranks.
std::string FormatRank(const v1::Leaderboard::Standing& s) {
  if (s.best_rank() == s.worst_rank()) return absl::StrCat(s.rank());
  return absl::StrCat(s.rank(), " (", s.best_rank(), "-", s.worst_rank(), ")");
}

std::string FormatStandings(const v1::Leaderboard& board) {
  const auto format_estimate = [](bool is_present, const v1::Leaderboard::Estimate& e) {
    return is_present ? absl::StrFormat("%.4g", e.mean()) +
                            (e.has_margin() ? absl::StrFormat(" ± %.2g", e.margin()) : "")
                      : "-";
  };
  std::vector<std::vector<std::string>> rows = {
      {"rank", "entrant", "payoff", "regret", "matches", "forfeits", "faults"}};
  for (const v1::Leaderboard::Standing& s : board.standings()) {
    rows.push_back({FormatRank(s), s.name() + (s.baseline() ? " (baseline)" : ""),
                    format_estimate(s.has_payoff(), s.payoff()),
                    format_estimate(s.has_regret(), s.regret()), absl::StrCat(s.matches()),
                    absl::StrCat(s.forfeits()), absl::StrCat(s.faults())});
  }
  const bool has_rank_ranges = std::ranges::any_of(
      board.standings(), [](const auto& s) { return s.best_rank() != s.worst_rank(); });
  return FormatTable(rows, "  ") +
         (has_rank_ranges ? "\nIn brackets: the ranks that chance cannot tell apart.\n" : "");
}

std::string FormatFailures(const v1::Leaderboard& board) {
  std::string lines;
  for (const v1::Leaderboard::Standing& s : board.standings()) {
    if (!s.failure().empty()) absl::StrAppend(&lines, "  ", s.name(), ": ", s.failure(), "\n");
  }
  return lines.empty() ? "" : "\nFailures (in failures.csv):\n" + lines;
}

std::string FormatEntrantNames(const TournamentSchedule& schedule, const std::set<int>& entrants) {
  return absl::StrJoin(entrants, ", ",
                       [&](std::string* text, int e) { *text += schedule.entrants()[e].name; });
}

// Returns whether some entrant has a command and every submission forfeited all its matches.
// Without a submission directory, every entrant except the baselines is checked.
bool DidEveryCommandFail(const TournamentSchedule& schedule, const v1::Leaderboard& board) {
  const bool has_submissions = !schedule.rules().agents().empty();
  std::set<std::string> checked_names;
  bool has_command = false;
  for (const Entrant& entrant : schedule.entrants()) {
    if (has_submissions ? !entrant.submission_path.empty() : !entrant.baseline) {
      checked_names.insert(entrant.name);
    }
    has_command |= !entrant.command.empty();
  }
  return has_command && std::ranges::all_of(board.standings(), [&](const auto& s) {
           return !checked_names.contains(s.name()) ||
                  (s.forfeits() > 0 && s.forfeits() == s.matches());
         });
}

class TournamentCommand final : public Command {
 public:
  Usage GetUsage() override {
    return {
        "tournament",
        "Play a class's agents against each other, and keep a leaderboard",
        server_options_.GetOptions(
            {{"FILE", &file_, "The tournament, as a YAML file", true},
             {"-o,--out", &out_, "The output directory. An unfinished tournament there is resumed",
              true},
             {"--practice", &practice_,
              "Until Ctrl-C, give whoever connects an unscored match against the baselines"},
             {"--unconfined", &unconfined_,
              "Run the entrants' commands as you, with your files and network, and no limits"},
             {"--memory", &memory_megabytes_,
              "The memory limit of each confined entrant, in megabytes"},
             {"--start-seconds", &start_seconds_,
              "The timeout for an entrant's command to connect, in seconds"},
             {"--stay", &keep_serving_,
              "Keep serving the leaderboard after the last match, until Ctrl-C"}}),
        {"hannan tournament examples/tournament/tournament.yaml --out results/class",
         "hannan tournament class.yaml --out class --practice --listen 0.0.0.0:50051 --plaintext"}};
  }

  absl::Status Run() override {
    if (memory_megabytes_ < 1) {
      return Invalid("--memory must be at least 1, got ", memory_megabytes_);
    }
    if (!(start_seconds_ > 0)) {
      return Invalid("--start-seconds must be above 0, got ", start_seconds_);
    }
    HANNAN_ASSIGN_OR_RETURN(
        TournamentSchedule schedule,
        TournamentSchedule::Load(FindSpec(file_), out_, GetBuiltInLearnerFactory()));
    HANNAN_ASSIGN_OR_RETURN(ServiceHost::Options host_options,
                            server_options_.CreateHostOptions(/*public_page=*/true));
    if (host_options.http) host_options.http->output_directory = out_;
    host_options.match_manager.log = [](const v1::LogEntry& entry) {
      if (entry.has_seat() && !IsEnumName(entry.event(), IncidentKind::kJoined)) WriteLog(entry);
    };
    HANNAN_ASSIGN_OR_RETURN(
        const auto tournament,
        Tournament::Open(std::move(schedule),
                         {out_, server_options_.GetTokenDirectory(out_), practice_,
                          std::move(host_options), Path(FindSpec(file_)).parent_path() / ".",
                          !unconfined_, memory_megabytes_, start_seconds_}));
    PrintStartInfo(*tournament);
    ProgressBar bar(std::ssize(tournament->schedule().matches()), "pairing");
    const absl::Status play_status =
        tournament->Play([&](int finished_count) { bar.Update(finished_count); });
    bar.Clear();
    return practice_ ? play_status : FinishTournament(*tournament, play_status);
  }

 private:
  void PrintStartInfo(const Tournament& tournament) const {
    const TournamentSchedule& schedule = tournament.schedule();
    server_options_.PrintAddresses(tournament.host(), out_);
    if (const std::string notice = FormatPayoffScaleWarning(schedule.rules(), schedule.games());
        !notice.empty()) {
      PrintLine("{}", notice);
    }
    if (const int count = tournament.discarded_match_count(); count > 0) {
      PrintLine("Changed submissions: {}. Matches to play again: {}",
                FormatEntrantNames(schedule, tournament.resubmitted_entrants()), count);
    }
    PrintLine("Leaderboard, for the class: {}\nEach entrant's token and command: in {}\n{}",
              tournament.GetLeaderboardUrl(), tournament.token_file().string(),
              practice_ ? "Practice is open until Ctrl-C"
                        : absl::StrCat(FormatCount(std::ssize(schedule.entrants()), "entrant"),
                                       " will play ", schedule.matches().size(), " matches"));
  }

  absl::Status FinishTournament(const Tournament& tournament,
                                const absl::Status& play_status) const {
    const v1::Leaderboard board = tournament.GetLeaderboard();
    const bool is_final = tournament.HasFinalGrades();
    PrintLine("\n{}{}\nResults: {} (leaderboard.csv and head_to_head.csv)\n{}, for you alone: {}",
              FormatStandings(board), FormatFailures(board), out_,
              is_final ? "Grades" : "Provisional grades",
              tournament.GetGradesPath(is_final).string());
    absl::Status outcome = GetExitStatus(tournament, board, play_status);
    if (!keep_serving_ || GetCaughtSignal() != 0) return outcome;
    if (!outcome.ok()) std::cerr << outcome.message() << '\n';
    ServePageUntilSignal(tournament.host());
    return outcome;
  }

  static absl::Status GetExitStatus(const Tournament& tournament, const v1::Leaderboard& board,
                                    const absl::Status& play_status) {
    if (!tournament.finished()) {
      return absl::AbortedError(absl::StrCat(
          play_status.ok() ? "interrupted" : play_status.message(), ". ", board.matches_over(),
          " of ", board.matches(), " matches have ended; run the same command to resume"));
    }
    if (play_status.ok() && !tournament.stale_entrants().empty()) {
      return absl::AbortedError(
          absl::StrCat("submissions changed during play: ",
                       FormatEntrantNames(tournament.schedule(), tournament.stale_entrants()),
                       "; run the same command to play their matches again"));
    }
    if (play_status.ok() && DidEveryCommandFail(tournament.schedule(), board)) {
      return absl::AbortedError(
          "every submission failed; edit the submissions and run the same command, or fix another "
          "cause and use a new --out");
    }
    return play_status;
  }

  std::string file_, out_;
  bool practice_ = false;
  bool keep_serving_ = false;
  bool unconfined_ = false;
  int memory_megabytes_ = Tournament::Options().memory_limit_megabytes;
  double start_seconds_ = Tournament::Options().start_timeout_seconds;
  ServerOptions server_options_;
};

}  // namespace

std::unique_ptr<Command> NewTournamentCommand() { return std::make_unique<TournamentCommand>(); }

}  // namespace hannan
