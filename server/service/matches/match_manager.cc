#include "server/service/matches/match_manager.h"

#include "absl/strings/ascii.h"
#include "common/limits.h"
#include "common/text.h"
#include "server/engine/base/resource_limits.h"
#include "server/engine/plan/sizes.h"
#include "server/store/results/summary.h"

namespace hannan {
namespace {
constexpr std::size_t kMaxListedEndedMatches = 200;
}  // namespace

std::string SanitizeMatchName(const std::string& name) {
  std::string sanitized = name.empty() ? "match" : name.substr(0, 64);
  std::ranges::replace_if(
      sanitized, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; }, '-');
  return sanitized;
}

absl::Status CheckLane(const v1::Join& join, int lane_count) {
  if (join.lane() >= 0 && join.lane() < lane_count) return absl::OkStatus();
  return absl::OutOfRangeError(
      absl::StrCat("there is no lane ", join.lane(), " here; set `lane` to ",
                   lane_count > 1 ? "a number from 0 to " : "", lane_count - 1));
}

absl::Status MatchManager::ReserveEntry(const std::string& name, const Plan& plan,
                                        const Path& match_directory) {
  const std::scoped_lock lock(mutex_);
  if (!close_status_.ok()) return absl::UnavailableError("the server is shutting down");
  if (entries_.contains(name)) {
    return absl::AlreadyExistsError(absl::StrCat("there is already a match called ", name));
  }
  double required_bytes = plan.EstimateMemoryBytes();
  for (const auto& [other_name, entry] : entries_) required_bytes += entry.memory_bytes;
  if (active_match_count_ >= limits::kMaxActiveMatches ||
      required_bytes > GetAvailableMemoryBytes()) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the server is full, with ", active_match_count_.load(),
        " matches in play (its limits are ", limits::kMaxActiveMatches, " and ",
        FormatBytes(GetAvailableMemoryBytes()), "); wait for one to end, or cancel one"));
  }
  Entry& entry =
      entries_[name] = {.directory = match_directory, .memory_bytes = plan.EstimateMemoryBytes()};
  entry.status.set_name(name);
  entry.status.set_state(GetEnumName(MatchState::kWaiting));
  ++active_match_count_;
  return absl::OkStatus();
}

absl::StatusOr<v1::CreateReply> MatchManager::Open(const std::string& name, const PlanPtr& plan,
                                                   const Path& match_directory) {
  HANNAN_RETURN_IF_ERROR(CheckMessageSizes(*plan));
  HANNAN_RETURN_IF_ERROR(ReserveEntry(name, *plan, match_directory));
  auto match = StoredMatch::Open(plan, match_directory, options_.check_cancelled);
  if (!match.ok()) {
    const std::scoped_lock lock(mutex_);
    entries_.erase(name);
    --active_match_count_;
    return match.status();
  }
  const bool is_finished = (*match)->match().finished();
  const std::vector<std::string> tokens = access_.GetSeatTokens(name, *plan);
  const auto on_end = [this, name](Session& ended) {
    PublishStatus(ended);
    if (options_.on_end) options_.on_end(ended);
    sessions_.erase(name);
    --active_match_count_;
  };
  auto session =
      std::make_shared<Session>(*std::move(match),
                                Session::Options{name, tokens, options_.open_seats,
                                                 options_.managed_agents, options_.log, on_end},
                                executor_);
  {
    const std::scoped_lock lock(mutex_);
    entries_[name].status = session->GetStatus();
    entries_[name].was_opened_finished = is_finished;
    for (const int seat : plan->remote_seats()) {
      if (plan->seat(seat).human) entries_[name].human_seat_tokens[seat] = tokens[seat];
    }
    pending_sessions_.push_back(std::move(session));
  }
  executor_.Post([this] { RegisterPendingSessions(); });

  v1::CreateReply reply;
  reply.set_name(name);
  for (const int seat : plan->remote_seats()) (*reply.mutable_seat_tokens())[seat] = tokens[seat];
  if (plan->has_mechanism()) reply.set_mechanism_token(tokens.back());
  reply.set_journal_bytes(EstimateJournalBytes(*plan));
  return reply;
}

std::string MatchManager::GenerateMatchName() {
  const std::scoped_lock lock(mutex_);
  std::string name;
  do {
    name = absl::StrCat("match-", ++last_match_number_);
  } while (entries_.contains(name) || PathExists(options_.directory / name));
  return name;
}

absl::StatusOr<v1::CreateReply> MatchManager::Create(const v1::CreateRequest& request) {
  if (options_.directory.empty()) {
    return absl::FailedPreconditionError(
        "this server plays one match only; start `hannan serve` without a spec");
  }
  if (!request.name().empty() && request.name() != SanitizeMatchName(request.name())) {
    return Invalid("a match's name is up to 64 letters, digits, '-' and '_', not ",
                   QuoteText(request.name()));
  }
  HANNAN_ASSIGN_OR_RETURN(
      SpecFile source,
      ParseRemoteSpec(request.spec_yaml(), {request.files().begin(), request.files().end()}));
  HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan,
                          Plan::Create(std::move(source), options_.learners, {.open = true}));
  const std::string name = request.name().empty() ? GenerateMatchName() : request.name();
  return Open(name, plan, options_.directory / name);
}

void MatchManager::RegisterPendingSessions() {
  std::unique_lock lock(mutex_);
  const auto pending_sessions = std::exchange(pending_sessions_, {});
  const absl::Status close_status = close_status_;
  lock.unlock();
  for (const auto& session : pending_sessions) {
    sessions_[session->name()] = session;
    if (!close_status.ok()) session->Stop(close_status);
    session->Tick();
  }
}

absl::StatusOr<Admission> MatchManager::Admit(const v1::Join& join, SeatLink& link) {
  HANNAN_RETURN_IF_ERROR(CheckLane(join, 1));
  RegisterPendingSessions();
  std::string name =
      join.match().empty() ? AccessControl::ParseMatchName(join.token()) : join.match();
  if (name.empty() && sessions_.size() == 1) name = sessions_.begin()->first;
  // An unauthenticated caller must not learn which match names exist.
  absl::StatusOr<Admission> admission = InvalidTokenError();
  const auto found = sessions_.find(name);
  // The check takes milliseconds, so a Join that its token decides skips it.
  const bool checks_user =
      options_.open_seats && (join.token().empty() || found == sessions_.end());
  const absl::Status user_status = checks_user ? link.CheckServerUser() : absl::OkStatus();
  const bool token_optional = checks_user && user_status.ok();
  if (!user_status.ok() && join.token().empty()) {
    admission = user_status;
  } else if (found != sessions_.end()) {
    admission = found->second->Join(join, link);
  } else if (token_optional && name.empty() && sessions_.empty()) {
    admission = absl::NotFoundError("no match is in play; start one with `hannan create`");
  } else if (token_optional) {
    admission = absl::NotFoundError(
        name.empty() ? absl::StrCat(sessions_.size(),
                                    " matches are in play; name one with --match or HANNAN_MATCH")
                     : absl::StrCat("no match called ", QuoteText(name), " is in play"));
  }
  if (!admission.ok()) ++refused_join_count_;
  return admission;
}

void MatchManager::Tick() {
  RegisterPendingSessions();
  for (const auto& [name, session] : sessions_) {
    session->Tick();
    PublishStatus(*session);
  }
}

void MatchManager::PublishStatus(const Session& session) {
  v1::MatchStatus status = session.GetStatus();
  std::unique_lock lock(mutex_);
  Entry& entry = entries_.at(session.name());
  counters_["hannan_rounds_total"] += status.rounds_played() - entry.status.rounds_played();
  for (const auto& [seats, sign] : {std::pair(&status.seats(), 1), {&entry.status.seats(), -1}}) {
    for (const auto& seat : *seats) {
      for (const auto& [kind, count] : seat.incidents()) {
        counters_[absl::StrCat("hannan_incidents_total{kind=\"", kind, "\"}")] += sign * count;
      }
    }
  }
  entry.status = std::move(status);
  if (!session.ended()) return;
  ++counters_[absl::StrCat("hannan_matches_ended_total{state=\"", entry.status.state(), "\"}")];
  const Entry final_entry = entry;
  lock.unlock();
  AddEndedMatch(final_entry.status, final_entry.directory);
}

void MatchManager::AddEndedMatch(const v1::MatchStatus& status, const Path& match_directory) {
  const std::scoped_lock lock(mutex_);
  entries_[status.name()] = {status, match_directory};
  ended_names_.push_back(status.name());
  if (ended_names_.size() <= kMaxListedEndedMatches) return;
  entries_.erase(ended_names_.front());
  ended_names_.pop_front();
}

void MatchManager::Close(const absl::Status& reason) {
  {
    const std::scoped_lock lock(mutex_);
    close_status_.Update(reason);
  }
  RegisterPendingSessions();
  for (const auto& [name, session] : sessions_) session->Stop(reason);
}

void MatchManager::Cancel(const std::string& name) {
  executor_.Post([this, name] {
    RegisterPendingSessions();
    const auto found = sessions_.find(name);
    if (found != sessions_.end()) {
      found->second->Stop(absl::CancelledError("cancelled by the operator"), true);
    }
  });
}

absl::StatusOr<MatchManager::Entry> MatchManager::Find(const std::string& name) const {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
  }
  if (!options_.directory.empty() && name == SanitizeMatchName(name)) {
    const Path match_directory = options_.directory / name;
    if (const auto summary = LoadSummary(match_directory); summary.ok()) {
      return Entry{MakeMatchStatus(name, *summary), match_directory};
    }
  }
  return absl::NotFoundError(
      absl::StrCat("there is no match called ", QuoteText(name), "; see `hannan matches`"));
}

v1::MatchList MatchManager::List() const {
  const std::scoped_lock lock(mutex_);
  v1::MatchList list;
  for (const auto& [name, entry] : entries_) {
    if (!entry.ended()) *list.add_matches() = entry.status;
  }
  for (auto name = ended_names_.rbegin(); name != ended_names_.rend(); ++name) {
    *list.add_matches() = entries_.at(*name).status;
  }
  return list;
}

std::string MatchManager::FormatMetrics() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, long long> values = counters_;
  values["hannan_rounds_total"] += 0;
  values["hannan_joins_refused_total"] = refused_join_count_;
  values["hannan_matches_in_play"] = active_match_count_;
  values["hannan_seats_connected"] = values["hannan_seats_awaited"] = 0;
  values["process_resident_memory_bytes"] = GetResidentBytes();
  for (const auto& [name, entry] : entries_) {
    for (const auto& seat : entry.status.seats()) {
      values["hannan_seats_connected"] += IsEnumName(seat.state(), SeatState::kConnected) ? 1 : 0;
      values["hannan_seats_awaited"] += seat.awaited() ? 1 : 0;
    }
  }
  std::string text;
  std::string previous_family;
  for (const auto& [series, value] : values) {
    const std::string family = series.substr(0, series.find('{'));
    if (std::exchange(previous_family, family) != family) {
      absl::StrAppend(&text, "# TYPE ", family,
                      family.ends_with("_total") ? " counter\n" : " gauge\n");
    }
    absl::StrAppend(&text, series, " ", value, "\n");
  }
  return text;
}

void ResumeMatches(const Path& directory, const LearnerFactory& learners, MatchManager& manager) {
  std::multimap<std::filesystem::file_time_type, Path> directories_by_time;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(directory, ignored)) {
    directories_by_time.emplace(entry.last_write_time(ignored), entry.path());
  }
  for (const auto& [time, match_directory] : directories_by_time) {
    const std::string name = match_directory.filename();
    const auto summary = LoadSummary(match_directory);
    if (!(summary.ok() || absl::IsDataLoss(summary.status())) || name != SanitizeMatchName(name)) {
      continue;
    }
    v1::MatchStatus status = MakeMatchStatus(name, summary.value_or(v1::Summary()));
    if (!summary.ok() ||
        !(LoadSummaryIfComplete(match_directory) || summary->cancelled() || summary->simulated())) {
      status.set_state(GetEnumName(MatchState::kIncomplete));
      const absl::Status resume_status = [&]() -> absl::Status {
        HANNAN_ASSIGN_OR_RETURN(SpecFile source, LoadSpec(match_directory / "spec.yaml", {}));
        HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, Plan::Create(std::move(source), learners));
        return manager.Open(name, plan, match_directory).status();
      }();
      if (resume_status.ok()) continue;
      status.set_reason(SanitizeText(
          absl::StrCat("the match could not be resumed: ", resume_status.message()), 2000));
    }
    manager.AddEndedMatch(status, match_directory);
  }
}

}  // namespace hannan
