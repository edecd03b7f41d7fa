#include "server/studies/tournament/tournament_runner.h"

#include "client/learners/learners.h"
#include "tests/support/fake_executor.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::HasSubstr;

constexpr int kAnn = 0;
constexpr int kBob = 1;
constexpr int kRunnerRoundCount = 2;
constexpr char kRunnerRules[] = R"(
seed: 1
roster: roster.csv
wait_seconds: 100
games: [{game: {normal_form: {payoffs: [[[3, -1], [5, 1]], [[4, 7], [2, 6]]]}}, rounds: 2}]
)";

// Ann and Bob have two matches, one in each seat.
class TournamentRunnerTest : public testing::Test {
 protected:
  void Restart(bool practice = false) {
    runner_.reset();
    match_manager_ = std::make_unique<MatchManager>(
        MatchManager::Options{
            .on_end = [this](const Session& session) { runner_->OnEnd(session); }},
        AccessControl("secret"), loop_);
    scheduler_.reset();
    const Path output_directory = directory_.path() / "out";
    scheduler_ =
        Scheduler::Open(output_directory,
                        {TournamentSchedule::kManifestFileName, schedule_.FormatManifest()}, {0, 1})
            .value();
    queue_ = std::make_unique<MatchQueue>(
        MatchQueue::Open(schedule_, *scheduler_, output_directory / "matches").value());
    runner_ =
        std::make_unique<TournamentRunner>(schedule_, practice ? nullptr : queue_.get(),
                                           output_directory / "matches", *match_manager_, loop_);
  }
  void SetUp() override { Restart(); }

  TournamentSchedule LoadSchedule() const {
    const Path rules = directory_.path() / "rules.yaml";
    EXPECT_TRUE(ReplaceFile(directory_.path() / "roster.csv", "name\nAnn\nBob\n").ok());
    EXPECT_TRUE(ReplaceFile(rules, kRunnerRules).ok());
    return TournamentSchedule::Load(rules, directory_.path() / "out", GetBuiltInLearnerFactory())
        .value();
  }

  const FakeLink& ConnectEntrant(int entrant) {
    v1::Join join;
    join.set_token(GetEntrantToken(match_manager_->access(), schedule_.entrants()[entrant]));
    admissions_[entrant] = runner_->Admit(join, links_.emplace_back()).value();
    loop_.RunAll();
    return links_.back();
  }

  // Ann always plays action 0, and Bob action 1. Returns the End that the last entrant received.
  v1::End PlayMatch(const std::vector<int>& entrants = {kAnn, kBob}) {
    for (const int e : entrants) ConnectEntrant(e);
    for (int round = 1; round <= kRunnerRoundCount; ++round) {
      for (const int e : entrants) {
        v1::AgentMessage message;
        message.mutable_action()->set_round(round);
        message.mutable_action()->add_indices(e);
        admissions_[e].listener->OnMessage(admissions_[e].seat, message);
      }
      loop_.RunAll();
    }
    EXPECT_TRUE(links_.back().closed);
    return links_.back().received.empty() ? v1::End() : links_.back().received.back().end();
  }

  void AdvanceTime(double seconds) {
    loop_.AdvanceClock(seconds);
    EXPECT_EQ(runner_->Tick(), absl::OkStatus());
    loop_.RunAll();
  }

  v1::Leaderboard::Standing GetStanding(int entrant) {
    runner_->PublishLeaderboard();
    const v1::Leaderboard leaderboard = runner_->GetLeaderboard();
    return *std::ranges::find(leaderboard.standings(), schedule_.entrants()[entrant].name,
                              [](const auto& standing) { return standing.name(); });
  }

  TempDir directory_;
  TournamentSchedule schedule_ = LoadSchedule();
  FakeExecutor loop_;
  std::deque<FakeLink> links_;
  std::map<int, Admission> admissions_;
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<MatchQueue> queue_;
  std::unique_ptr<MatchManager> match_manager_;
  std::unique_ptr<TournamentRunner> runner_;
};

TEST_F(TournamentRunnerTest, AdmitsOnlyEntrantTokens) {
  for (const std::string& token : {std::string(), match_manager_->access().GetViewerToken()}) {
    v1::Join join;
    join.set_token(token);
    EXPECT_EQ(runner_->Admit(join, links_.emplace_back()).status(), InvalidTokenError());
  }
}

TEST_F(TournamentRunnerTest, StartsOneMatchPerLaneOnceAllEntrantsAreConnected) {
  const FakeLink& ann = ConnectEntrant(kAnn);
  AdvanceTime(1);
  EXPECT_TRUE(ann.received.empty());
  EXPECT_EQ(GetStanding(kAnn).state(), "waiting");
  EXPECT_EQ(GetStanding(kBob).state(), "absent");
  ConnectEntrant(kBob);
  AdvanceTime(1);
  EXPECT_EQ(ann.received.at(0).seat().match(), "match-0");
  EXPECT_EQ(GetStanding(kAnn).state(), "playing");
  EXPECT_EQ(match_manager_->List().matches_size(), 1);
}

TEST_F(TournamentRunnerTest, SetsEndMoreExceptInTheEntrantsLastMatch) {
  EXPECT_TRUE(PlayMatch().more());
  EXPECT_FALSE(runner_->finished());
  EXPECT_FALSE(PlayMatch().more());
  EXPECT_TRUE(runner_->CanShutDown());
}

TEST_F(TournamentRunnerTest, ScoreIsTheMeanOverBothSeatsAcrossARestart) {
  PlayMatch();
  Restart();
  PlayMatch();
  EXPECT_TRUE(runner_->finished());
  EXPECT_DOUBLE_EQ(GetStanding(kAnn).payoff().mean(), (-1 + 2) / 2.0);
  EXPECT_DOUBLE_EQ(GetStanding(kBob).payoff().mean(), (7 + 5) / 2.0);
}

TEST_F(TournamentRunnerTest, AbsentEntrantsForfeitWaitSecondsAfterTheFirstConnection) {
  AdvanceTime(1000);
  const FakeLink& ann = ConnectEntrant(kAnn);
  AdvanceTime(99);
  EXPECT_FALSE(runner_->finished());
  AdvanceTime(1);
  EXPECT_TRUE(runner_->CanShutDown());
  EXPECT_EQ(GetStanding(kAnn).forfeits(), 0);
  EXPECT_EQ(GetStanding(kBob).forfeits(), 2);
  EXPECT_EQ(ann.received.at(0).end().outcome(), v1::End::OUTCOME_COMPLETE);
}

TEST_F(TournamentRunnerTest, EntrantIsNotAbsentUntilTheReconnectTimeoutExpires) {
  PlayMatch();
  AdvanceTime(kReconnectTimeoutSeconds - 1);
  EXPECT_EQ(GetStanding(kAnn).state(), "waiting");
  AdvanceTime(1);
  EXPECT_EQ(GetStanding(kAnn).state(), "absent");
}

TEST_F(TournamentRunnerTest, SecondConnectionReplacesTheFirst) {
  const FakeLink& first = ConnectEntrant(kAnn);
  ConnectEntrant(kBob);
  const FakeLink& second = ConnectEntrant(kAnn);
  EXPECT_EQ(first.received.back().end().outcome(), v1::End::OUTCOME_REJECTED);
  EXPECT_EQ(second.received.at(0).seat().match(), "match-0");
}

TEST_F(TournamentRunnerTest, AbortedMatchStopsTheTournamentAndIsNotScored) {
  ConnectEntrant(kAnn);
  ConnectEntrant(kBob);
  match_manager_->Close(absl::UnavailableError("stopped"));
  loop_.RunAll();
  EXPECT_EQ(runner_->Tick().code(), absl::StatusCode::kUnavailable);
  EXPECT_TRUE(scheduler_->records().empty());
}

TEST_F(TournamentRunnerTest, PracticeMatchNeedsNoRivalAndIsNotScored) {
  Restart(true);
  const v1::End end = PlayMatch({kAnn});
  EXPECT_THAT(end.reason(), HasSubstr("payoff"));
  EXPECT_FALSE(end.more());
  EXPECT_EQ(runner_->GetEntrantStatus(kAnn).completed_count, 1);
  EXPECT_EQ(GetStanding(kAnn).matches(), 0);
}

}  // namespace
}  // namespace hannan
