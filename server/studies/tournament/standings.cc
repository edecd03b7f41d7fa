#include "server/studies/tournament/standings.h"

#include <cmath>
#include <ranges>

#include "server/store/pages/game_names.h"
#include "server/studies/tournament/game_scorer.h"
#include "server/studies/tournament/ranking.h"

namespace hannan {
namespace {

constexpr double kNormalCriticalValue = 1.96;

// A score as graded: rescaled, and perhaps averaged over games.
struct GradedScore {
  GameScore score;
  bool has_interval = true;

  v1::Leaderboard::Estimate ToProto() const {
    const auto& [mean, error] = score.estimate;
    v1::Leaderboard::Estimate estimate;
    estimate.set_mean(mean);
    if (has_interval && std::isfinite(error.variance())) {
      const double critical_value =
          score.uses_residuals
              ? GetStudentCriticalValue(kNormalCriticalValue, error.GetDegreesOfFreedom())
              : kNormalCriticalValue;
      estimate.set_margin(critical_value * std::sqrt(error.variance()));
    }
    return estimate;
  }
};

// Scores one quantity over all the games.
class Grader {
 public:
  Grader(const TournamentSchedule& schedule, const Outcomes& outcomes, Quantity quantity)
      : schedule_(schedule), quantity_(quantity) {
    for (int game = 0; game < std::ssize(schedule.games()); ++game) {
      GameScorer scorer(schedule, outcomes, game, quantity);
      if (!scorer.empty()) scorers_.emplace(game, std::move(scorer));
    }
  }

  // Returns the score in each game that has results.
  std::map<int, GradedScore> GradeGames(int entrant) {
    std::map<int, GradedScore> scores;
    for (auto& [game, scorer] : scorers_) {
      scores[game] = {Rescale(game, scorer.ComputeScore(entrant)),
                      schedule_.games()[game]->spec().replicas() > 1};
    }
    return scores;
  }

  // As GradeGames, for an entrant that has forfeited without playing a round.
  std::map<int, GradedScore> GradeAbsentEntrant() {
    std::map<int, GradedScore> scores;
    for (const int game : std::views::keys(scorers_)) {
      if (!worst_payoffs_.contains(game)) {
        const Plan& plan = *schedule_.games()[game];
        for (int seat = 0; seat < plan.seat_count(); ++seat) {
          worst_payoffs_[game].Add({plan.game().GetWorstPayoff(seat)});
        }
      }
      scores[game] = {Rescale(game, {worst_payoffs_[game].GetEstimate()}), false};
    }
    return scores;
  }

  GradedScore AverageGames(const std::map<int, GradedScore>& scores) const {
    WeightedMean mean;
    GradedScore overall;
    for (const auto& [game, graded] : scores) {
      mean.Add(graded.score.estimate, schedule_.gradings()[game].weight);
      overall.score.uses_residuals |= graded.score.uses_residuals;
      overall.has_interval &= graded.has_interval;
    }
    overall.score.estimate = mean.GetEstimate();
    return overall;
  }

 private:
  GameScore Rescale(int game, GameScore score) const {
    const Grading& grading = schedule_.gradings()[game];
    const double offset = quantity_ == Quantity::kRegret ? 0 : grading.offset;
    score.estimate = {(score.estimate.mean - offset) / grading.scale,
                      score.estimate.error.Scale(1 / grading.scale)};
    return score;
  }

  const TournamentSchedule& schedule_;
  Quantity quantity_;
  std::map<int, GameScorer> scorers_;
  std::map<int, WeightedMean> worst_payoffs_;  // By game, over its seats.
};

// Returns a row for each entrant, with everything but its scores and ranks.
std::vector<LeaderboardRow> CountMatches(const TournamentSchedule& schedule,
                                         const Outcomes& outcomes) {
  std::vector<LeaderboardRow> rows;
  for (const auto& [e, record] : std::views::enumerate(outcomes.entrants)) {
    LeaderboardRow row{.entrant = static_cast<int>(e),
                       .tier = record.played ? LeaderboardRow::kPlayed : LeaderboardRow::kPending,
                       .failed_outright = record.failed_outright};
    row.standing.set_name(schedule.entrants()[e].name);
    row.standing.set_baseline(schedule.entrants()[e].baseline.has_value());
    row.standing.set_faults(record.fault_count);
    rows.push_back(std::move(row));
  }
  std::vector<std::set<int>> rivals(rows.size());
  for (const SeatOutcome& outcome : outcomes.seats) {
    LeaderboardRow& row = rows[outcome.entrant];
    if (row.tier == LeaderboardRow::kPending) row.tier = LeaderboardRow::kAbsent;
    row.max_term = std::max(
        row.max_term, std::abs(outcome.payoff.mean) / schedule.gradings()[outcome.game].scale);
    rivals[outcome.entrant].insert_range(outcome.rivals);
    row.rival_count = static_cast<int>(rivals[outcome.entrant].size());
    row.standing.set_matches(row.standing.matches() + 1);
    row.standing.set_forfeits(row.standing.forfeits() + (outcome.forfeited ? 1 : 0));
  }
  return rows;
}

void AddScores(const TournamentSchedule& schedule, const Outcomes& outcomes,
               std::vector<LeaderboardRow>& rows) {
  Grader payoffs(schedule, outcomes, Quantity::kPayoff);
  for (LeaderboardRow& row : rows) {
    if (row.tier == LeaderboardRow::kPending) continue;
    const auto games = row.tier == LeaderboardRow::kPlayed ? payoffs.GradeGames(row.entrant)
                                                           : payoffs.GradeAbsentEntrant();
    const GradedScore overall = payoffs.AverageGames(games);
    *row.standing.mutable_payoff() = overall.ToProto();
    row.payoff_error = overall.score.estimate.error;
    for (int game = 0; game < std::ssize(schedule.games()); ++game) {
      v1::Leaderboard::Estimate& estimate = *row.standing.add_games();
      estimate.set_mean(NAN);
      if (games.contains(game)) estimate = games.at(game).ToProto();
    }
  }
  Grader regrets(schedule, outcomes, Quantity::kRegret);
  for (const SeatOutcome& outcome : outcomes.seats) {
    v1::Leaderboard::Standing& standing = rows[outcome.entrant].standing;
    if (!outcome.regret || standing.has_regret()) continue;
    *standing.mutable_regret() =
        regrets.AverageGames(regrets.GradeGames(outcome.entrant)).ToProto();
  }
}

void AddHeadToHead(const TournamentSchedule& schedule, const Outcomes& outcomes,
                   v1::Leaderboard& leaderboard) {
  struct Totals {
    int match_count = 0;
    double payoff = 0, opponent_payoff = 0;
  };
  std::map<std::tuple<int, int, int, int, int>, Totals> meetings;
  const auto is_same_match = [](const SeatOutcome& a, const SeatOutcome& b) {
    return a.job == b.job;
  };
  for (const auto match : std::views::chunk_by(outcomes.seats, is_same_match)) {
    for (const SeatOutcome& outcome : match) {
      for (const SeatOutcome& other : match) {
        if (outcome.seat == other.seat || !outcome.earned || !other.earned) continue;
        Totals& totals =
            meetings[{outcome.game, outcome.entrant, other.entrant, outcome.seat, other.seat}];
        ++totals.match_count;
        totals.payoff += outcome.payoff.mean;
        totals.opponent_payoff += other.payoff.mean;
      }
    }
  }
  for (const auto& [key, totals] : meetings) {
    const auto [game, entrant, opponent, seat, opponent_seat] = key;
    v1::Leaderboard::HeadToHead& meeting = *leaderboard.add_head_to_head();
    meeting.set_game(game);
    meeting.set_entrant(schedule.entrants()[entrant].name);
    meeting.set_opponent(schedule.entrants()[opponent].name);
    meeting.set_seat(seat);
    meeting.set_opponent_seat(opponent_seat);
    meeting.set_matches(totals.match_count);
    meeting.set_payoff(totals.payoff / totals.match_count);
    meeting.set_opponent_payoff(totals.opponent_payoff / totals.match_count);
  }
}

}  // namespace

v1::Leaderboard ComputeStandings(const TournamentSchedule& schedule, const JobRecords& records) {
  v1::Leaderboard leaderboard;
  for (const std::string& name : CreateGameNames(schedule.games())) leaderboard.add_games(name);
  leaderboard.set_matches(static_cast<int>(schedule.matches().size()));
  leaderboard.set_matches_over(static_cast<int>(records.size()));
  const Outcomes outcomes = CollectOutcomes(schedule, records);
  std::vector<LeaderboardRow> rows = CountMatches(schedule, outcomes);
  AddScores(schedule, outcomes, rows);
  AssignRanks(rows);
  for (const LeaderboardRow& row : rows) *leaderboard.add_standings() = row.standing;
  AddHeadToHead(schedule, outcomes, leaderboard);
  return leaderboard;
}

}  // namespace hannan
