// Scores, intervals and rank ranges on synthetic results whose expected values are known.
#include <numeric>
#include <ranges>

#include "absl/strings/str_format.h"
#include "client/learners/learners.h"
#include "server/studies/tournament/standings.h"
#include "server/studies/tournament/variance.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

struct SyntheticTournament {
  int entrant_count, sample, seat_count, replicas;
  bool hidden_end;
};

void PrintTo(const SyntheticTournament& c, std::ostream* out) {
  *out << absl::StrFormat("%d_entrants_sample_%d_seats_%d_replicas_%d%s", c.entrant_count, c.sample,
                          c.seat_count, c.replicas, c.hidden_end ? "_hidden_end" : "");
}

// Each entrant's name is its index.
TournamentSchedule LoadSyntheticSchedule(const SyntheticTournament& c) {
  std::string rules = absl::StrFormat(
      "seed: 1\nsample: %d\ngames: [{game: {random: {actions: [2, 2%s], seed: 1}}, rounds: 1000, "
      "replicas: %d%s}]\nbaselines:\n",
      c.sample, c.seat_count == 3 ? ", 2" : "", c.replicas,
      c.hidden_end ? ", stop: {after: 50, chance: 0.02}" : "");
  for (int e = 0; e < c.entrant_count; ++e) {
    absl::StrAppend(&rules, "  - {name: '", e, "', learner: uniform}\n");
  }
  const TempDir directory;
  const Path file = directory.path() / "rules.yaml";
  EXPECT_TRUE(ReplaceFile(file, rules).ok());
  return TournamentSchedule::Load(file, directory.path() / "out", GetBuiltInLearnerFactory())
      .value();
}

// The sum of 12 uniform terms, each with variance 1/12.
double DrawStandardNormal(TestRandom& random) {
  double sum = 0;
  for (int term = 0; term < 12; ++term) sum += random.Uniform(-0.5, 0.5);
  return sum;
}

// What `entrant` earns in `seat` from `rival`. A match pays the sum over the rivals, plus noise.
using PairPayoff = std::function<double(int seat, int entrant, int rival)>;

// `noise` is the standard deviation of one replica's payoff, and of a hidden end's effect.
JobRecords SynthesizeRecords(const TournamentSchedule& schedule, const PairPayoff& payoff,
                             double noise, TestRandom& random) {
  const v1::Spec& spec = schedule.games()[0]->spec();
  JobRecords records;
  for (const auto& [job, match] : std::views::enumerate(schedule.matches())) {
    const double end_effect = spec.stop().chance() > 0 ? noise * DrawStandardNormal(random) : 0;
    for (int seat = 0; seat < std::ssize(match.entrants); ++seat) {
      const int entrant = match.entrants[seat];
      double expected = seat == 0 ? end_effect : -end_effect;
      for (const int rival : match.entrants) {
        if (rival != entrant) expected += payoff(seat, entrant, rival);
      }
      double sum = 0;
      double sum_of_squares = 0;
      for (int replica = 0; replica < spec.replicas(); ++replica) {
        const double deviation = noise * DrawStandardNormal(random);
        sum += deviation;
        sum_of_squares += deviation * deviation;
      }
      v1::JobRecord::Row& row = *records[static_cast<int>(job)].add_rows();
      row.set_metric("payoff");
      row.set_player(seat);
      row.mutable_statistics()->set_mean(expected + sum / spec.replicas());
      row.mutable_statistics()->set_sd(std::sqrt((sum_of_squares - sum * sum / spec.replicas()) /
                                                 std::max(1, spec.replicas() - 1)));
    }
  }
  return records;
}

// Returns each entrant's expected score in a round robin.
std::vector<double> ComputeRoundRobinScores(const SyntheticTournament& c,
                                            const PairPayoff& payoff) {
  std::vector<double> scores(c.entrant_count);
  for (int e = 0; e < c.entrant_count; ++e) {
    for (int seat = 0; seat < c.seat_count; ++seat) {
      for (int rival = 0; rival < c.entrant_count; ++rival) {
        if (rival != e) scores[e] += payoff(seat, e, rival);
      }
    }
    scores[e] *= (c.seat_count - 1.0) / c.seat_count / (c.entrant_count - 1);
  }
  return scores;
}

class CopiesOfOneAgent : public testing::TestWithParam<SyntheticTournament> {};

// Each entrant is a copy of one of up to four agents, whose payoffs against each other are random.
TEST_P(CopiesOfOneAgent, AreTiedAndTheirIntervalsCoverTheRoundRobinScore) {
  constexpr int kTrialCount = 200;
  const SyntheticTournament& c = GetParam();
  const TournamentSchedule schedule = LoadSyntheticSchedule(c);
  TestRandom random(7);
  int wrong_ranking_count = 0;
  int wrong_interval_count = 0;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    std::vector<int> agents(c.entrant_count);
    for (int& agent : agents) agent = random.UniformInt(1 + trial % 4);
    std::array<std::array<double, 4>, 4> table{};
    for (double& value : std::views::join(table)) value = random.Uniform(0, 5);
    const int symmetry = random.UniformInt(3);  // None, common payoffs, or zero-sum.
    const PairPayoff payoff = [&](int seat, int e, int rival) {
      const double entrant_payoff = table[agents[e]][agents[rival]];
      const double rival_payoff = table[agents[rival]][agents[e]];
      return seat + (symmetry == 0   ? entrant_payoff
                     : symmetry == 1 ? entrant_payoff + rival_payoff
                                     : entrant_payoff - rival_payoff);
    };
    const double noise = std::array{0.0, 0.1, 2.0}[trial % 3];
    const std::vector<double> expected = ComputeRoundRobinScores(c, payoff);
    const v1::Leaderboard leaderboard =
        ComputeStandings(schedule, SynthesizeRecords(schedule, payoff, noise, random));
    bool is_wrong = false;
    for (const v1::Leaderboard::Standing& standing : leaderboard.standings()) {
      const double score = expected[std::stoi(standing.name())];
      // The range must include the rank of every entrant with the same expected score.
      const auto count_above = [&](double threshold) {
        return std::ranges::count_if(expected, [&](double other) { return other > threshold; });
      };
      is_wrong |= standing.best_rank() > 1 + count_above(score + 1e-9) ||
                  standing.worst_rank() < count_above(score - 1e-9);
      EXPECT_EQ(standing.payoff().has_margin(), c.replicas > 1);
      if (c.replicas > 1 &&
          std::abs(standing.payoff().mean() - score) > standing.payoff().margin() + 1e-9) {
        ++wrong_interval_count;
      }
    }
    wrong_ranking_count += is_wrong ? 1 : 0;
  }
  RecordProperty("wrong_ranking_count", wrong_ranking_count);
  RecordProperty("wrong_interval_count", wrong_interval_count);
  EXPECT_LE(wrong_ranking_count, 0.05 * kTrialCount);
  EXPECT_LE(wrong_interval_count, 0.05 * kTrialCount * c.entrant_count);
}

INSTANTIATE_TEST_SUITE_P(Standings, CopiesOfOneAgent,
                         testing::Values(SyntheticTournament{30, 1, 2, 4, false},
                                         SyntheticTournament{30, 2, 2, 4, false},
                                         SyntheticTournament{30, 3, 2, 1, false},
                                         SyntheticTournament{30, 5, 2, 4, false},
                                         SyntheticTournament{15, 5, 2, 4, true},
                                         SyntheticTournament{10, 20, 2, 4, false},
                                         SyntheticTournament{16, 4, 3, 4, true},
                                         SyntheticTournament{8, 0, 2, 8, true},
                                         SyntheticTournament{8, 0, 2, 2, false},
                                         SyntheticTournament{8, 0, 2, 1, false}));

TEST(SampledStandings, AdditivePayoffsGiveTheRoundRobinScoresAndRanks) {
  for (const int seat_count : {2, 3}) {
    const SyntheticTournament c{30, 5, seat_count, 4, false};
    const TournamentSchedule schedule = LoadSyntheticSchedule(c);
    // A rival matters far more than the entrant does. Entrants e and e + 10 are copies.
    const PairPayoff payoff = [](int seat, int e, int rival) {
      return seat + 0.1 * (e % 10) - 7 * (rival % 10);
    };
    TestRandom random(1);
    const std::vector<double> expected = ComputeRoundRobinScores(c, payoff);
    const v1::Leaderboard leaderboard =
        ComputeStandings(schedule, SynthesizeRecords(schedule, payoff, 0, random));
    for (const v1::Leaderboard::Standing& standing : leaderboard.standings()) {
      const int e = std::stoi(standing.name());
      EXPECT_NEAR(standing.payoff().mean(), expected[e], 1e-9);
      EXPECT_EQ(standing.rank(), 1 + 3 * (9 - e % 10));
      EXPECT_EQ(standing.best_rank(), standing.rank());
      EXPECT_EQ(standing.worst_rank(), standing.rank() + 2);
    }
  }
}

TEST(SampledStandings, RankRangesSeparateAgentsThatDifferByLessThanTheirRivalsDo) {
  const SyntheticTournament c{30, 5, 2, 4, false};
  const TournamentSchedule schedule = LoadSyntheticSchedule(c);
  // A plain mean of 5 rivals has standard error 1.3, and the noise of 10 matches 0.03.
  const PairPayoff payoff = [](int /*seat*/, int e, int rival) { return 2 * (e % 2) + rival / 3; };
  TestRandom random(2);
  const v1::Leaderboard leaderboard =
      ComputeStandings(schedule, SynthesizeRecords(schedule, payoff, 0.2, random));
  for (const v1::Leaderboard::Standing& standing : leaderboard.standings()) {
    if (std::stoi(standing.name()) % 2 == 1) {
      EXPECT_LE(standing.worst_rank(), 15);
    } else {
      EXPECT_GE(standing.best_rank(), 16);
    }
  }
}

TEST(Variance, CriticalValuesAgreeWithTheTables) {
  EXPECT_NEAR(GetNormalCriticalValue(0.05), 1.95996, 1e-5);
  EXPECT_NEAR(GetStudentCriticalValue(1.95996, 5), 2.571, 0.01);
  EXPECT_NEAR(GetStudentCriticalValue(3.29053, 10), 4.587, 0.02);
}

}  // namespace
}  // namespace hannan
