#include "server/studies/tournament/tournament.h"

#include <unistd.h>

#include "common/text.h"
#include "server/engine/base/secrets.h"
#include "server/engine/formats/csv.h"
#include "server/store/results/summary.h"
#include "server/studies/tournament/entrant_supervisor.h"
#include "server/studies/tournament/leaderboard_routes.h"
#include "server/studies/tournament/match_reset.h"
#include "server/studies/tournament/standings.h"

namespace hannan {
namespace {

// Returns a predicate on the Authorization header that accepts the leaderboard token, each
// entrant's token, and any token with viewer access.
std::function<bool(std::string_view)> CreateLeaderboardAuthorizer(
    const TournamentSchedule& schedule, const AccessControl& access) {
  std::vector<std::string> tokens = {access.GetToken("board")};
  for (const Entrant& entrant : schedule.entrants()) {
    tokens.push_back(GetEntrantToken(access, entrant));
  }
  return [tokens, access](std::string_view authorization) {
    return access.IsViewer(authorization) ||
           std::ranges::any_of(tokens, [&](const std::string& token) {
             return AccessControl::HasBearerToken(authorization, token);
           });
  };
}

// Returns the directories that no entrant may read, apart from its own submission.
std::set<Path> ListPrivateDirectories(const TournamentSchedule& schedule,
                                      const Tournament::Options& options) {
  std::set<Path> directories = {NormalizePath(options.output_directory),
                                NormalizePath(options.token_directory),
                                NormalizePath(options.spec_directory)};
  for (const Entrant& entrant : schedule.entrants()) {
    if (entrant.command.empty()) continue;
    directories.insert(entrant.submission_path.empty()
                           ? NormalizePath(entrant.directory)
                           : NormalizePath(entrant.submission_path).parent_path());
  }
  return directories;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Tournament>> Tournament::Open(TournamentSchedule schedule,
                                                             Options options) {
  HANNAN_ASSIGN_OR_RETURN(AccessControl access, AccessControl::Load(options.token_directory));
  std::unique_ptr<Tournament> tournament(
      new Tournament(std::move(schedule), std::move(access), options.output_directory));
  Tournament& self = *tournament;
  self.start_timeout_seconds_ = options.start_timeout_seconds;
  if (!options.practice) {
    if (options.use_sandbox) HANNAN_RETURN_IF_ERROR(self.OpenSandbox(options));
    HANNAN_ASSIGN_OR_RETURN(const std::string expected_manifest,
                            self.schedule_.GetExpectedManifest(self.output_directory_));
    std::set<int> jobs;
    for (int job = 0; job < std::ssize(self.schedule_.matches()); ++job) jobs.insert(job);
    HANNAN_ASSIGN_OR_RETURN(
        self.scheduler_, Scheduler::Open(self.output_directory_,
                                         {TournamentSchedule::kManifestFileName, expected_manifest},
                                         std::move(jobs)));
    HANNAN_RETURN_IF_ERROR(
        StoreWithSpare(self.output_directory_ / TournamentSchedule::kManifestFileName,
                       self.schedule_.FormatManifest()));
    HANNAN_RETURN_IF_ERROR(self.ResetChangedSubmissions(options));
    HANNAN_ASSIGN_OR_RETURN(self.queue_, MatchQueue::Open(self.schedule_, *self.scheduler_,
                                                          self.output_directory_ / "matches"));
    // The grades of an earlier start are no longer final, even if this one is killed.
    const Path grades = self.GetGradesPath(/*is_final=*/true);
    if (!self.queue_->finished() &&
        ::rename(grades.c_str(), self.GetGradesPath(/*is_final=*/false).c_str()) != 0 &&
        errno != ENOENT) {
      return FileError("move", grades);
    }
  }
  HANNAN_RETURN_IF_ERROR(self.StartServer(std::move(options)));
  return tournament;
}

absl::Status Tournament::ResetChangedSubmissions(const Options& options) {
  HANNAN_ASSIGN_OR_RETURN(submissions_,
                          SubmissionTracker::Open(schedule_, output_directory_ / "submissions.json",
                                                  ListPrivateDirectories(schedule_, options)));
  resubmitted_entrants_ = submissions_->DetectChanges();
  HANNAN_ASSIGN_OR_RETURN(discarded_match_count_, ResetMatches(schedule_, resubmitted_entrants_,
                                                               output_directory_, *scheduler_));
  for (const int e : resubmitted_entrants_) failure_log_.Clear(e);
  return submissions_->Save();  // Last, so that the next start completes an interrupted reset.
}

absl::Status Tournament::OpenSandbox(const Options& options) {
  if (std::ranges::all_of(schedule_.entrants(),
                          [](const Entrant& e) { return e.command.empty(); })) {
    return absl::OkStatus();
  }
  for (const Entrant& entrant : schedule_.entrants()) {
    if (entrant.command.empty() || entrant.protocol != v1::PROTOCOL_HTTP) continue;
    return Invalid("the command of ", QuoteText(entrant.name),
                   " has the protocol http, but a confined command has no network; use jsonl, let "
                   "the entrant start its own agent, or add --unconfined");
  }
  auto sandbox =
      Sandbox::Open(ListPrivateDirectories(schedule_, options), options.memory_limit_megabytes);
  if (!sandbox.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot confine the entrants' commands: ", sandbox.status().message(),
                     ". To run them as you, with access to all your files, add --unconfined"));
  }
  sandbox_ = *std::move(sandbox);
  return absl::OkStatus();
}

absl::Status Tournament::StartServer(Options options) {
  ServiceHost::Options& host_options = options.host;
  host_options.match_manager.open_seats = false;
  host_options.match_manager.on_end = [this](const Session& session) { runner_->OnEnd(session); };
  host_options.match_manager.log = [this, log = std::move(host_options.match_manager.log)](
                                       v1::LogEntry entry) {
    const int e = entry.has_seat() ? runner_->FindEntrantInSeat(entry.match(), entry.seat()) : -1;
    if (e >= 0) {
      if (queue_) failure_log_.OnIncident(e, entry);
      entry.set_detail(schedule_.entrants()[e].name + (entry.detail().empty() ? "" : ": ") +
                       entry.detail());
    }
    if (log) log(entry);
  };
  host_options.server.admit = [this](const v1::Join& join, SeatLink& link) {
    return runner_->Admit(join, link);
  };
  local_address_ = host_options.server.local_socket =
      sandbox_ ? sandbox_->address() : "unix-abstract:hannan-" + GenerateToken();
  host_options.http->add_extra_routes = [this](httplib::Server& server) {
    AddLeaderboardRoutes(
        [this](std::string_view authorization) { return GetLeaderboardForClient(authorization); },
        CreateLeaderboardAuthorizer(schedule_, access_), server);
  };
  const bool uses_tls = !host_options.server.tls_key.empty();
  HANNAN_ASSIGN_OR_RETURN(host_, ServiceHost::Start(std::move(host_options), access_));
  if (queue_) {
    for (const auto& [job, record] : queue_->finished_records()) {
      const std::string name = queue_->GetMatchName(job);
      const Path match_directory = output_directory_ / "matches" / name;
      if (const auto summary = LoadSummaryIfComplete(match_directory)) {
        host_->match_manager().AddEndedMatch(MakeMatchStatus(name, *summary), match_directory);
      }
    }
  }
  // Unconfined commands use TCP, which every gRPC client supports, unless it requires TLS.
  if (!uses_tls && !sandbox_) local_address_ = host_->address();
  runner_.emplace(schedule_, queue_ ? &*queue_ : nullptr,
                  queue_ ? output_directory_ / "matches"
                         : Path(NormalizeDirectoryPath(output_directory_).string() + ".practice"),
                  host_->match_manager(), host_->executor());
  is_runner_ready_ = true;
  token_file_ = options.token_directory / "entrants.csv";
  return WriteTokenFile(host_->IsPublicAddressEncrypted());
}

absl::Status Tournament::WriteTokenFile(bool uses_tls) const {
  const std::string address = host_->GetPublicAddress();
  std::string csv = "name,token,command\n";
  for (const Entrant& entrant : schedule_.entrants()) {
    if (entrant.baseline) continue;
    const std::string token = GetEntrantToken(access_, entrant);
    absl::StrAppend(&csv, EscapeCsvCell(entrant.name), ",", token, ",HANNAN_SERVER=", address,
                    uses_tls ? " HANNAN_TLS_CA=system" : "", " HANNAN_TOKEN=", token,
                    " python3 agent.py\n");
  }
  return ReplaceFile(token_file_, csv, 0600);
}

std::string Tournament::GetLeaderboardUrl() const {
  return host_->url() + "/#token=" + access_.GetToken("board");
}

v1::Leaderboard Tournament::GetLeaderboard() const {
  v1::Leaderboard leaderboard = runner_->GetLeaderboard();
  failure_log_.AnnotateLeaderboard(leaderboard, [](const std::string&) { return true; });
  return leaderboard;
}

v1::Leaderboard Tournament::GetLeaderboardForClient(std::string_view authorization) const {
  if (!is_runner_ready_) return {};
  if (access_.IsViewer(authorization)) return GetLeaderboard();
  v1::Leaderboard leaderboard = runner_->GetLeaderboard();
  failure_log_.AnnotateLeaderboard(leaderboard, [&](const std::string& name) {
    return AccessControl::HasBearerToken(authorization, GetEntrantToken(access_, {.name = name}));
  });
  return leaderboard;
}

absl::Status Tournament::Play(const std::function<void(int)>& on_progress) {
  EntrantSupervisor supervisor(schedule_, access_, local_address_, host_->direct_url(),
                               output_directory_ / "logs", host_->executor(), sandbox_.get(),
                               failure_log_, start_timeout_seconds_);
  absl::Status status;
  host_->Run(
      [&] {
        if (queue_) {
          supervisor.Tick(*runner_);
          on_progress(static_cast<int>(queue_->finished_records().size()));
        }
        return status = runner_->Tick();
      },
      [this] { return !runner_->CanShutDown(); });
  if (!queue_) return status;
  if (finished()) supervisor.CollectExitReasons();
  // An unconfined command may write to its own data files, which is not a new submission.
  stale_entrants_ = submissions_->DetectChanges(/*code_only=*/sandbox_ == nullptr);
  status.Update(submissions_->Save(stale_entrants_));
  status.Update(WriteResults());
  return status;
}

absl::Status Tournament::WriteResults() {
  runner_->PublishLeaderboard();
  const v1::Leaderboard standings = GetLeaderboard();
  absl::Status status = failure_log_.Save(standings);
  status.Update(ReplaceFile(output_directory_ / "leaderboard.csv", FormatStandingsCsv(standings)));
  status.Update(
      ReplaceFile(output_directory_ / "head_to_head.csv", FormatHeadToHeadCsv(standings)));
  status.Update(
      ReplaceFile(GetGradesPath(HasFinalGrades()), FormatGradesCsv(schedule_, standings), 0600));
  const Path outdated = GetGradesPath(!HasFinalGrades());
  if (::unlink(outdated.c_str()) != 0 && errno != ENOENT) {
    status.Update(FileError("delete", outdated));
  }
  return status;
}

}  // namespace hannan
