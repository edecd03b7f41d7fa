#include "server/studies/tournament/standings.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "client/learners/learners.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

constexpr int kStandingsRoundCount = 12;
// The row player's worst payoff is -1, and the column player's is 2.
constexpr char kTableGameSpec[] =
    "{game: {normal_form: {payoffs: [[[3, -1], [5, 1]], [[4, 7], [2, 6]]]}}, rounds: 12}";
constexpr double kGamePayoffs[2][2][2] = {{{3, -1}, {5, 1}}, {{4, 7}, {2, 6}}};
constexpr double kWorstPayoffs[] = {-1, 2};

TournamentSchedule LoadRosterSchedule(int entrant_count, const std::string& extra_rules) {
  const TempDir directory;
  std::string roster = "name\n";
  for (int e = 0; e < entrant_count; ++e) absl::StrAppend(&roster, "E", e, "\n");
  EXPECT_TRUE(ReplaceFile(directory.path() / "roster.csv", roster).ok());
  const Path file = directory.path() / "rules.yaml";
  EXPECT_TRUE(ReplaceFile(file, "seed: 1\nroster: roster.csv\n" + extra_rules).ok());
  return TournamentSchedule::Load(file, directory.path() / "out", GetBuiltInLearnerFactory())
      .value();
}

v1::JobRecord BuildPayoffRecord(const std::vector<double>& payoffs) {
  v1::JobRecord record;
  for (int seat = 0; seat < std::ssize(payoffs); ++seat) {
    v1::JobRecord::Row& row = *record.add_rows();
    row.set_metric("payoff");
    row.set_player(seat);
    row.mutable_statistics()->set_mean(payoffs[seat]);
  }
  return record;
}

v1::Leaderboard::Standing FindStanding(const v1::Leaderboard& leaderboard, int entrant) {
  return *std::ranges::find(leaderboard.standings(), absl::StrCat("E", entrant),
                            [](const auto& standing) { return standing.name(); });
}

TEST(Standings, ForfeitNeverRaisesTheForfeitersScoreAndKeepsTheRivalsMean) {
  const TournamentSchedule schedule =
      LoadRosterSchedule(2, absl::StrCat("games: [", kTableGameSpec, "]"));
  TestRandom random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<std::array<double, 2>> totals = {{0, 0}};
    for (int t = 0; t < kStandingsRoundCount; ++t) {
      const int row = random.UniformInt(2);
      const int column = random.UniformInt(2);
      totals.push_back({totals[t][0] + kGamePayoffs[0][row][column],
                        totals[t][1] + kGamePayoffs[1][row][column]});
    }
    const v1::JobRecord complete_match =
        BuildPayoffRecord({totals[kStandingsRoundCount][0] / kStandingsRoundCount,
                           totals[kStandingsRoundCount][1] / kStandingsRoundCount});
    // Entrant e has seat e in the first match. It earns 3 or 4 in the other.
    const v1::JobRecord second_match = BuildPayoffRecord({3, 4});
    const v1::Leaderboard without_forfeit =
        ComputeStandings(schedule, {{0, complete_match}, {1, second_match}});
    const int forfeiter = trial % 2;
    const int rival = 1 - forfeiter;
    for (int t = 0; t < kStandingsRoundCount; ++t) {
      // The payoffs after the forfeit must be ignored.
      v1::JobRecord record = BuildPayoffRecord({100, 100});
      record.add_forfeits(forfeiter);
      for (int seat = 0; t > 0 && seat < 2; ++seat) {
        record.mutable_forfeit()->set_rounds_played(t);
        record.mutable_forfeit()->add_payoffs()->set_mean(totals[t][seat] / t);
      }
      const v1::Leaderboard leaderboard =
          ComputeStandings(schedule, {{0, record}, {1, second_match}});
      const auto first_match_payoff = [&](int e) {
        return 2 * FindStanding(leaderboard, e).payoff().mean() - (4 - e);
      };
      EXPECT_LE(FindStanding(leaderboard, forfeiter).payoff().mean(),
                FindStanding(without_forfeit, forfeiter).payoff().mean() + 1e-12);
      EXPECT_NEAR(first_match_payoff(forfeiter),
                  (totals[t][forfeiter] + (kStandingsRoundCount - t) * kWorstPayoffs[forfeiter]) /
                      kStandingsRoundCount,
                  1e-12);
      if (t > 0) {
        EXPECT_NEAR(first_match_payoff(rival), totals[t][rival] / t, 1e-12);
      }
    }
  }
}

TEST(Standings, EqualPayoffsTieAfterEveryMatchAndAbsentEntrantsRankLast) {
  const TournamentSchedule schedule = LoadRosterSchedule(
      30, absl::StrCat("sample: 2\ngames: [", kTableGameSpec, ", ", kTableGameSpec, "]"));
  const auto is_absent = [](int e) { return e % 10 == 0; };
  std::vector<int> jobs(schedule.matches().size());
  std::iota(jobs.begin(), jobs.end(), 0);
  TestRandom random(2);
  JobRecords records;
  while (!jobs.empty()) {
    std::swap(jobs[random.UniformInt(std::ssize(jobs))], jobs.back());
    const ScheduledMatch& match = schedule.matches()[jobs.back()];
    const double scale = match.game == 0 ? 0.1 : 1000.3;
    v1::JobRecord& record = records[jobs.back()] = BuildPayoffRecord({scale, 7 * scale});
    jobs.pop_back();
    for (int seat = 0; seat < 2; ++seat) {
      if (is_absent(match.entrants[seat])) record.add_forfeits(seat);
    }
    const v1::Leaderboard leaderboard = ComputeStandings(schedule, records);
    for (int e = 0; e < 30; ++e) {
      const v1::Leaderboard::Standing standing = FindStanding(leaderboard, e);
      if (!standing.has_payoff()) continue;
      EXPECT_EQ(standing.rank(), is_absent(e) ? leaderboard.standings(29).rank() : 1);
      EXPECT_EQ(is_absent(e),
                leaderboard.standings(29).rank() == standing.rank() && standing.rank() > 1);
    }
  }
  EXPECT_EQ(ComputeStandings(schedule, records).standings(26).rank(), 1);
}

TEST(Standings, AbsentEntrantsRankBelowEntrantsWithTheWorstPayoff) {
  const TournamentSchedule schedule =
      LoadRosterSchedule(3, absl::StrCat("games: [", kTableGameSpec, "]"));
  JobRecords records;
  for (int job = 0; job < 6; ++job) {
    records[job] = BuildPayoffRecord({kWorstPayoffs[0], kWorstPayoffs[1]});
    for (int seat = 0; seat < 2; ++seat) {
      if (schedule.matches()[job].entrants[seat] == 0) records[job].add_forfeits(seat);
    }
  }
  const v1::Leaderboard leaderboard = ComputeStandings(schedule, records);
  EXPECT_EQ(FindStanding(leaderboard, 0).rank(), 3);
  EXPECT_EQ(FindStanding(leaderboard, 0).payoff().mean(),
            FindStanding(leaderboard, 1).payoff().mean());
}

TEST(Standings, OnlyTheEntrantThatLeftEarlyForfeitsAMatchThatBothMissed) {
  const TournamentSchedule schedule =
      LoadRosterSchedule(4, absl::StrCat("games: [", kTableGameSpec, "]"));
  // Entrant 3 plays only against entrant 0. Entrant 1 stays connected, and entrant 2 disconnects
  // after its other matches.
  JobRecords records;
  for (int job = 0; job < std::ssize(schedule.matches()); ++job) {
    const std::vector<int>& pair = schedule.matches()[job].entrants;
    records[job] = BuildPayoffRecord({3, 4});
    if (!std::ranges::contains(pair, 3) || std::ranges::contains(pair, 0)) continue;
    records[job].clear_rows();
    for (const int seat : {0, 1}) {
      if (pair[seat] != 1) records[job].add_forfeits(seat);
    }
  }
  const v1::Leaderboard leaderboard = ComputeStandings(schedule, records);
  for (const int e : {0, 1, 2}) {
    EXPECT_EQ(FindStanding(leaderboard, e).payoff().mean(), 3.5);
    EXPECT_EQ(FindStanding(leaderboard, e).forfeits(), 0);
  }
  EXPECT_DOUBLE_EQ(FindStanding(leaderboard, 3).payoff().mean(),
                   (3 + 4 + 2 * kWorstPayoffs[0] + 2 * kWorstPayoffs[1]) / 6);
  EXPECT_EQ(FindStanding(leaderboard, 3).forfeits(), 4);
}

TEST(Standings, TiesDoNotDependOnSummationOrder) {
  const TournamentSchedule schedule =
      LoadRosterSchedule(7, absl::StrCat("games: [", kTableGameSpec, "]"));
  JobRecords records;
  for (int job = 0; job < std::ssize(schedule.matches()); ++job) {
    const std::vector<int>& pair = schedule.matches()[job].entrants;
    const auto payoff = [](int entrant, int rival) {
      return 0.1 * ((entrant - rival + 7) % 7) - 0.35;
    };
    records[job] = BuildPayoffRecord({payoff(pair[0], pair[1]), payoff(pair[1], pair[0])});
  }
  EXPECT_EQ(ComputeStandings(schedule, records).standings(6).rank(), 1);
}

// Entrant e earns e * `step` more than entrant 0. Rivals and seats have far larger effects, and
// each match has noise with standard deviation 0.1, which its replicas do not show.
v1::Leaderboard SynthesizeHiddenEndStandings(const TournamentSchedule& schedule, double step,
                                             TestRandom& random) {
  JobRecords records;
  for (int job = 0; job < std::ssize(schedule.matches()); ++job) {
    const std::vector<int>& pair = schedule.matches()[job].entrants;
    std::vector<double> payoffs;
    for (const int seat : {0, 1}) {
      double noise = 0;  // The sum of 12 uniform terms, each with variance 1/12.
      for (int term = 0; term < 12; ++term) noise += random.Uniform(-0.5, 0.5);
      const int rival = (pair[1 - seat] - pair[seat] + 8) % 8;
      payoffs.push_back(step * pair[seat] + rival + 5 * seat + 0.1 * noise);
    }
    records[job] = BuildPayoffRecord(payoffs);
  }
  return ComputeStandings(schedule, records);
}

TEST(Standings, HiddenEndRankRangesIncludeMatchNoiseButNotRivalStrength) {
  const TournamentSchedule schedule = LoadRosterSchedule(
      8, "games: [{game: stag_hunt, rounds: 1000, replicas: 8, stop: {after: 50, chance: 0.02}}]");
  TestRandom random(3);
  // A difference of two scores has standard deviation 0.1 * sqrt(2 / 14), an eighth of the step.
  const v1::Leaderboard separated = SynthesizeHiddenEndStandings(schedule, 0.3, random);
  for (int e = 0; e < 8; ++e) {
    EXPECT_EQ(FindStanding(separated, e).best_rank(), 8 - e);
    EXPECT_EQ(FindStanding(separated, e).worst_rank(), 8 - e);
  }
  int false_positive_count = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const v1::Leaderboard equal = SynthesizeHiddenEndStandings(schedule, 0, random);
    const auto excludes_first_rank = [](const auto& standing) { return standing.best_rank() > 1; };
    false_positive_count += std::ranges::any_of(equal.standings(), excludes_first_rank) ? 1 : 0;
  }
  EXPECT_LE(false_positive_count, 50);
}

TEST(Standings, GameNamesHideTheSeedOfARandomGame) {
  const TournamentSchedule schedule =
      LoadRosterSchedule(2,
                         "games: [{game: {random: {actions: [2, 2], seed: 4711}}, rounds: 1},"
                         " {game: {random: {actions: [2, 2], seed: 4712}}, rounds: 1}]");
  EXPECT_THAT(ComputeStandings(schedule, {}).games(),
              testing::ElementsAre("Random game (seed A)", "Random game (seed B)"));
}

}  // namespace
}  // namespace hannan
