#include "server/studies/tournament/tournament_runner.h"

#include "absl/strings/str_format.h"
#include "common/limits.h"
#include "server/engine/base/resource_limits.h"
#include "server/engine/base/secrets.h"
#include "server/studies/tournament/standings.h"

namespace hannan {
namespace {

constexpr int kMaxFirstLaneMatches = 32;
// Entrants ask for more lanes when they mostly wait for the network, so those matches cost little.
constexpr int kMaxRunningMatches = 128;

}  // namespace

std::string GetEntrantToken(const AccessControl& access, const Entrant& entrant) {
  return access.GetToken("entrant/" + entrant.name);
}

TournamentRunner::Lane::Lane(TournamentRunner& runner, int entrant)
    : connection(
          runner.schedule_.entrants()[entrant].name, runner.match_manager_,
          [this, &runner, entrant](v1::End& end) { runner.AmendEnd(entrant, *this, end); },
          runner.states_[entrant].transcript_bytes) {}

TournamentRunner::TournamentRunner(const TournamentSchedule& schedule, MatchQueue* queue,
                                   Path matches_directory, MatchManager& match_manager,
                                   Executor& executor)
    : schedule_(schedule),
      queue_(queue),
      matches_directory_(std::move(matches_directory)),
      match_manager_(match_manager),
      executor_(executor),
      states_(schedule.entrants().size()),
      max_running_matches_(kMaxRunningMatches) {
  // Extra lanes must not exhaust the server's memory, which would stop the tournament.
  for (const PlanPtr& game : schedule.games()) {
    max_running_matches_ =
        std::min(max_running_matches_, GetAvailableMemoryBytes() / 2 / game->EstimateMemoryBytes());
  }
  for (int e = 0; e < std::ssize(states_); ++e) {
    tokens_.push_back(
        IsHosted(e) ? "" : GetEntrantToken(match_manager.access(), schedule.entrants()[e]));
    // If no entrant has a command, `wait_seconds` counts from the first connection instead.
    if (queue != nullptr && !schedule.entrants()[e].command.empty()) {
      last_activity_ = executor.Now();
    }
  }
  PublishLeaderboard();
}

absl::StatusOr<Admission> TournamentRunner::Admit(const v1::Join& join, SeatLink& link) {
  const auto found = std::ranges::find_if(
      tokens_, [&](const std::string& token) { return AreTokensEqual(token, join.token()); });
  if (found == tokens_.end()) return InvalidTokenError();
  const auto e = static_cast<int>(found - tokens_.begin());
  HANNAN_RETURN_IF_ERROR(CheckLane(join, queue_ == nullptr ? 1 : limits::kMaxMatchesPerEntrant));
  if (!last_activity_) last_activity_ = executor_.Now();
  Lane& lane = states_[e].lanes.try_emplace(join.lane(), *this, e).first->second;
  lane.reconnect_requested_at.reset();
  const Admission admission = lane.connection.AttachStream(join, link);
  StartReadyMatches();
  return admission;
}

bool TournamentRunner::IsReconnecting(int entrant) const {
  return HasLane(entrant, [this](const Lane& lane) {
    return lane.reconnect_requested_at &&
           SecondsBetween(*lane.reconnect_requested_at, executor_.Now()) < kReconnectTimeoutSeconds;
  });
}

bool TournamentRunner::CanShutDown() const {
  const auto is_waiting = [](const Lane& lane) { return lane.connection.waiting(); };
  for (int e = 0; finished() && e < std::ssize(states_); ++e) {
    if (IsReconnecting(e) || HasLane(e, is_waiting)) return false;
  }
  return finished();
}

void TournamentRunner::AmendEnd(int entrant, Lane& lane, v1::End& end) {
  if (queue_ == nullptr && end.outcome() == v1::End::OUTCOME_COMPLETE) {
    end.set_reason(states_[entrant].practice_result);
  }
  const bool match_ended =
      end.outcome() == v1::End::OUTCOME_COMPLETE || end.outcome() == v1::End::OUTCOME_FORFEITED;
  // Every lane stays connected until the entrant's last match ends, in case of a restart.
  end.set_more(match_ended && queue_ != nullptr &&
               (queue_->may_need_stand_ins() ||
                queue_->pending_match_count(entrant) > (lane.is_playing ? 1 : 0)));
  if (end.more()) lane.reconnect_requested_at = executor_.Now();
}

bool TournamentRunner::HasCapacity() const {
  const auto extra_match_count = std::ranges::count_if(
      running_matches_, [](const auto& entry) { return entry.second.uses_extra_lane; });
  return running_matches_.empty() ||
         (std::ssize(running_matches_) - extra_match_count < kMaxFirstLaneMatches &&
          static_cast<double>(running_matches_.size() + 1) <= max_running_matches_);
}

void TournamentRunner::StartReadyMatches() {
  for (int e = 0; queue_ == nullptr && e < std::ssize(states_) && HasCapacity(); ++e) {
    if (!IsHosted(e) && IsAvailable(e)) StartPracticeMatch(e);
  }
  const auto is_ready = [this](const ScheduledMatch& match) {
    return std::ranges::all_of(match.entrants, [this](int e) { return IsAvailable(e); });
  };
  while (queue_ != nullptr && status_.ok() && HasCapacity()) {
    const std::optional<int> job = queue_->ClaimMatch(is_ready);
    if (!job) break;
    StartMatch(queue_->GetMatchName(*job), *job, queue_->match(*job), schedule_.GetMatchSeed(*job));
  }
}

// Successive practice matches cycle through the games, and then through the seats and baselines.
void TournamentRunner::StartPracticeMatch(int entrant) {
  const int practice_index = states_[entrant].completed_count;
  const auto game_count = static_cast<int>(schedule_.games().size());
  const std::vector<Entrant>& entrants = schedule_.entrants();
  ScheduledMatch match{
      practice_index % game_count,
      std::vector(schedule_.games()[practice_index % game_count]->seat_count(), -1)};
  std::vector<int> allowed_seats;
  for (int seat = 0; seat < std::ssize(match.entrants); ++seat) {
    if (entrants[entrant].CanTakeSeat(seat)) allowed_seats.push_back(seat);
    std::vector<int> rivals;
    for (int e = static_cast<int>(entrants.size()) - 1; e >= 0; --e) {
      if (IsHosted(e) && entrants[e].CanTakeSeat(seat)) rivals.push_back(e);
    }
    if (!rivals.empty()) match.entrants[seat] = rivals[practice_index / game_count % rivals.size()];
  }
  if (allowed_seats.empty()) {  // Its role has no seat in this game, so skip to the next.
    ++states_[entrant].completed_count;
    return;
  }
  match.entrants[allowed_seats[practice_index / game_count % allowed_seats.size()]] = entrant;
  StartMatch(absl::StrCat("practice-", entrant, "-", GenerateToken().substr(0, 8)), 0, match,
             GenerateRandomSeed());
}

void TournamentRunner::StartMatch(const std::string& name, int job, const ScheduledMatch& match,
                                  std::uint64_t seed) {
  RunningMatch& running = running_matches_[name] = {job, match};
  for (int seat = 0; seat < std::ssize(match.entrants); ++seat) {
    const int e = match.entrants[seat];
    if (IsHosted(e)) continue;
    auto& [index, lane] = *std::ranges::find_if(
        states_[e].lanes, [](const auto& entry) { return entry.second.IsIdle(); });
    lane.is_playing = true;
    running.lanes[seat] = &lane;
    running.uses_extra_lane |= index > 0;
  }
  const auto open_match = [this, name, match, seed] -> absl::StatusOr<v1::CreateReply> {
    HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, schedule_.CreateMatchPlan(match, seed));
    return match_manager_.Open(name, plan, matches_directory_ / name);
  };
  executor_.OffloadWithResult(open_match, [this, name, lanes = running.lanes](const auto& reply) {
    if (!reply.ok()) return status_.Update(reply.status());
    if (!running_matches_.contains(name)) return;
    for (const auto& [seat, token] : reply->seat_tokens()) {
      lanes.at(seat)->connection.AssignSeat(name, token);
    }
  });
}

void TournamentRunner::OnEnd(const Session& session) {
  status_.Update(session.outcome());
  if (session.outcome().ok()) CompleteMatch(session.name(), session.summary());
}

void TournamentRunner::CompleteMatch(const std::string& name, const v1::Summary& summary) {
  const RunningMatch running = running_matches_.extract(name).mapped();
  v1::JobRecord record = BuildMatchRecord(running.job, summary);
  for (int seat = 0; seat < summary.players_size(); ++seat) {
    const v1::PlayerSummary& player = summary.players(seat);
    const int e = running.scheduled.entrants[seat];
    if (IsHosted(e)) continue;
    Lane& lane = *running.lanes.at(seat);
    lane.is_playing = false;
    lane.connection.ReleaseSeat();
    ++states_[e].ended_count;
    states_[e].completed_count += !std::ranges::contains(record.forfeits(), seat) ? 1 : 0;
    std::string& result = states_[e].practice_result =
        absl::StrCat("practice in ", summary.game(), " as ", player.name());
    for (const char* metric : {"payoff", "regret"}) {
      if (player.metrics().contains(metric)) {
        absl::StrAppendFormat(&result, ", %s %.4g", metric, player.metrics().at(metric).mean());
      }
    }
  }
  if (queue_ != nullptr) RecordResult(std::move(record));
  executor_.Post([this] { StartReadyMatches(); });
}

void TournamentRunner::RecordResult(v1::JobRecord record) {
  status_.Update(queue_->FinishMatch(std::move(record)));
  last_activity_ = executor_.Now();
}

void TournamentRunner::ForfeitAbsentEntrants() {
  const bool has_timed_out = last_activity_ && SecondsBetween(*last_activity_, executor_.Now()) >=
                                                   schedule_.rules().wait_seconds();
  // An entrant with a command is absent only once it is abandoned.
  const auto is_absent = [&](int e) {
    return !IsAvailable(e) &&
           (schedule_.entrants()[e].command.empty() ? has_timed_out && !IsReconnecting(e)
                                                    : states_[e].is_abandoned);
  };
  // A match is forfeited only when each of its entrants is available or absent, so the result does
  // not depend on the order in which they became absent.
  const auto is_forfeited = [&](const ScheduledMatch& match) {
    const auto& entrants = match.entrants;
    return std::ranges::any_of(entrants, is_absent) &&
           std::ranges::all_of(entrants, [&](int e) { return IsAvailable(e) || is_absent(e); });
  };
  while (const auto job = queue_->ClaimMatch(is_forfeited)) {
    const ScheduledMatch& match = queue_->match(*job);
    v1::JobRecord record;
    record.set_job(*job);
    for (int seat = 0; seat < std::ssize(match.entrants); ++seat) {
      if (is_absent(match.entrants[seat])) record.add_forfeits(seat);
    }
    RecordResult(std::move(record));
  }
}

absl::Status TournamentRunner::Tick() {
  StartReadyMatches();
  if (queue_ != nullptr && running_matches_.empty() && status_.ok()) ForfeitAbsentEntrants();
  for (int e = 0; queue_ != nullptr && e < std::ssize(states_); ++e) {
    if (IsNeeded(e)) continue;
    for (auto& [index, lane] : states_[e].lanes) {
      lane.connection.EndIfWaiting(v1::End::OUTCOME_COMPLETE, "you have no more matches");
    }
  }
  if (SecondsBetween(published_at_, executor_.Now()) >= 1) {
    RefreshStandings();
    PublishEntrantStates();
  }
  return status_;
}

TournamentRunner::EntrantStatus TournamentRunner::GetEntrantStatus(int entrant) const {
  const State& state = states_[entrant];
  return {HasLane(entrant, [](const Lane& lane) { return lane.connection.connected(); }),
          HasLane(entrant, &Lane::is_playing), IsNeeded(entrant), state.completed_count,
          state.ended_count};
}

void TournamentRunner::PublishLeaderboard() {
  standings_ = queue_ == nullptr ? ComputeStandings(schedule_, {})
                                 : ComputeStandings(schedule_, queue_->finished_records());
  PublishEntrantStates();
}

void TournamentRunner::RefreshStandings() {
  if (queue_ == nullptr || is_computing_standings_ ||
      standings_.matches_over() == std::ssize(queue_->finished_records())) {
    return;
  }
  is_computing_standings_ = true;
  executor_.OffloadWithResult(
      [&schedule = schedule_, records = queue_->finished_records()] {
        return ComputeStandings(schedule, records);
      },
      [this](const v1::Leaderboard& standings) {
        is_computing_standings_ = false;
        if (standings.matches_over() > standings_.matches_over()) standings_ = standings;
        PublishEntrantStates();
      });
}

void TournamentRunner::PublishEntrantStates() {
  published_at_ = executor_.Now();
  v1::Leaderboard leaderboard = standings_;
  leaderboard.set_practice(queue_ == nullptr);
  std::map<std::string, EntrantState> states;
  for (int e = 0; e < std::ssize(states_); ++e) {
    const EntrantStatus status = GetEntrantStatus(e);
    EntrantState& state = states[schedule_.entrants()[e].name] =
        status.is_connected || IsReconnecting(e) ? EntrantState::kWaiting : EntrantState::kAbsent;
    if (status.is_playing) state = EntrantState::kPlaying;
    if (!leaderboard.practice() && queue_->pending_match_count(e) == 0) {
      state = EntrantState::kFinished;
    }
  }
  for (v1::Leaderboard::Standing& standing : *leaderboard.mutable_standings()) {
    if (!standing.baseline()) standing.set_state(GetEnumName(states[standing.name()]));
  }
  const std::scoped_lock lock(mutex_);
  leaderboard_ = std::move(leaderboard);
}

v1::Leaderboard TournamentRunner::GetLeaderboard() const {
  const std::scoped_lock lock(mutex_);
  return leaderboard_;
}

}  // namespace hannan
